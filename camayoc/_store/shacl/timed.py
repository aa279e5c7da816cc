"""pySHACL under the limits of any query, in a worker: only killing it stops a pattern in mid-match."""

import math
import shlex
import signal
import sys
from typing import Any

from camayoc._base import limits
from camayoc._base.errors import CamayocError, QueryStoppedError, RefusedError, TooDeepError, Violation
from camayoc._model import terms
from camayoc._store.graph import worker
from camayoc._store.graph.pool import Pool
from camayoc._store.shacl import engines

_pool = Pool(__name__)


def validate(name: str, shapes: str, data: str) -> list[engines.Finding]:
    """The findings of the set `name`. Raises `QueryStoppedError` past the limit of time or memory."""
    seconds = limits.QUERY_SECONDS
    try:
        with _pool.worker(seconds) as call:
            refusal, findings = call("validate", shapes=shapes, data=data, most=seconds)
    except (QueryStoppedError, TooDeepError) as error:
        cause = (
            "ran out of memory"
            if isinstance(error, TooDeepError)
            else f"was stopped at the limit of {seconds:g} s"
        )
        raise QueryStoppedError(
            f"The SPARQL of the shape set {name!r} {cause}, and nothing passes unjudged. The owner can "
            f"narrow it or, if it is in force, run `camayoc shapes remove {shlex.quote(name)}`."
        ) from None
    if refusal:
        message, violations = refusal
        raise RefusedError(message, [Violation(*each) for each in violations])
    return [
        engines.Finding(terms.decode_term(focus), path, shape, rule, said, value and terms.decode_term(value))
        for focus, path, shape, rule, said, value in findings
    ]


def _validate(shapes: str, data: str, most: float) -> tuple[Any, list[Any]]:
    """In the worker: a refusal or the findings, as plain values."""
    # A pattern holds the interpreter, so a worker whose parent was killed might never see its input close.
    signal.alarm(math.ceil(most) + 1)
    try:
        findings = engines.reference(shapes)(data)
    except CamayocError as error:
        return (error.message, [*map(tuple, error.violations)]), []
    finally:
        signal.alarm(0)
    return None, [
        (terms.encode_term(f.focus), *f[1:5], f.value and terms.encode_term(f.value)) for f in findings
    ]


if __name__ == "__main__":
    worker.serve({"validate": _validate}, int(sys.argv[1]))
