"""The gate's advice names RDF properties. Where a flag sets the property, the command line names the flag."""

import re

import click

from camayoc._errors import CamayocError

_FLAGS = {"cam:provenance": "--provenance", "cam:evidence": "--evidence", "cam:declaredBy": "--by"}


def in_terms_of(command: click.Command, error: CamayocError) -> CamayocError:
    """Reword the error for this command. Each violation's `path` still names the property."""
    offered = {flag for parameter in command.params for flag in parameter.opts}

    def flag_for(term: re.Match[str]) -> str:
        return _FLAGS[term[0]] if _FLAGS.get(term[0]) in offered else term[0]

    error.violations = [v._replace(message=re.sub(r"cam:\w+", flag_for, v.message)) for v in error.violations]
    return error
