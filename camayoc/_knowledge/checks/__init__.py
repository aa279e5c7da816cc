"""Holding a change to the committed checks. None of it needs a ledger.

`versions` reads the project before and after, and `changes` says how the two differ. `binding` ties each
check to its decision in one version, `judging` finds the violations, and `doubts` what needs no check.
`checking` is the whole command.
"""
