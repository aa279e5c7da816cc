"""Users' regular expressions, run by RE2 in time linear in the text."""

from camayoc._base.errors import UsageError
from camayoc._knowledge.facts.predicates.spans import normalise, quoted


def search(pattern: str, text: str) -> int | None:
    """Where the pattern first matches. Raises UsageError if it is not valid."""
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        found = re2.search(normalise(pattern), text, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")[:100]
        raise UsageError(
            f"{quoted(pattern)} is not a regular expression: {cause}. "
            "Use RE2 syntax, which has no look-around or back-references."
        ) from None
    return int(found.start()) if found else None
