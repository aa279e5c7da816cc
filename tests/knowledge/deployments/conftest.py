import json
import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture
def spool(project, monkeypatch):
    """Sets the emitters up, and returns a function that lists the spooled events."""
    settings = {
        "SPOOL": "spool",
        "SOURCE": "https://ci.example.com/the infra",
        "SERVICE": "api",
        "ENVIRONMENT": "production",
        "ARTIFACT": "pkg:oci/api@2",
    }
    for name, value in settings.items():
        monkeypatch.setenv(f"CAMAYOC_CDEVENTS_{name}", value)
    return lambda: [json.loads(file.read_text()) for file in sorted(project.glob("spool/*"))]


@pytest.fixture
def program():
    """Finds the first of some programs, or skips the test."""

    def find(*names):
        paths = (
            shutil.which(n, path=path) for n in names for path in (str(Path(sys.executable).parent), None)
        )
        return next(filter(None, paths), None) or pytest.skip(f"{names[0]} is not installed")

    return find


@pytest.fixture
def conforms(request):
    """Checks an event by the published schema. Call it last: without the schema, it skips the rest."""

    def check(event):
        from jsonschema import Draft202012Validator as Validator

        assert event["subject"] == event["data"]["subject"]["id"]
        assert all(event[name] == event["data"]["context"][name] for name in ("id", "source", "type"))
        schemas = request.getfixturevalue("shared_data") / "cdevents/v0.5.1/schemas"
        schema = json.loads((schemas / "pipelinerunfinished.json").read_text())
        assert {"date-time", "uri-reference"} <= Validator.FORMAT_CHECKER.checkers.keys()
        Validator(schema, format_checker=Validator.FORMAT_CHECKER).validate(event["data"])

    return check
