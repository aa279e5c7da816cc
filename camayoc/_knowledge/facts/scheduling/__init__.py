"""Which claims to check next. `policy` is pure; `ranking` and `watching` feed it, and `ticking` acts on it.

Nothing is imported here: `recall` must not load numpy.
"""
