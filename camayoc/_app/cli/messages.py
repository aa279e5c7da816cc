"""The gate's messages name RDF properties. Where a flag sets one, the command line names the flag."""

import re
from collections.abc import Container

from camayoc._base.errors import CamayocError

_FLAGS = {"cam:provenance": "--provenance", "cam:evidence": "--evidence", "cam:declaredBy": "--by"}


def in_terms_of(offered: Container[str], error: CamayocError) -> CamayocError:
    """Reword the error for a command with these flags. Each violation's `path` still names the property."""

    def flag_for(term: re.Match[str]) -> str:
        return _FLAGS[term[0]] if _FLAGS.get(term[0], "") in offered else term[0]

    error.violations = [v._replace(message=re.sub(r"cam:\w+", flag_for, v.message)) for v in error.violations]
    return error
