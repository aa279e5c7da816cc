"""Building a CDEvent, and writing it to the spool.

The Ansible callback and the Action import this from a bare clone, with the Python that they find. So it and
all that it imports must run on 3.10 with the standard library alone.
"""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from camayoc._base.errors import UnreachableError, UsageError
from camayoc._base.files import write_atomically

Event = dict[str, Any]

PACKAGE_URL = re.compile(r"pkg:[a-z]+/\S+")

_TYPE = "dev.cdevents.pipelinerun.finished.0.3.0"
_RUN_ID = re.compile(r"[A-Za-z0-9._:-]{1,128}")
_PREFIX = "CAMAYOC_CDEVENTS_"


class Counters(NamedTuple):
    """The names in a tool's recap. Any of the `faults` above zero means failure."""

    tallies: tuple[str, ...]
    faults: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.tallies + self.faults

    def failed(self, recap: Mapping[str, int]) -> bool:
        return any(recap[name] for name in self.faults)


COUNTERS = {
    "ansible": Counters(("ok", "changed", "skipped", "rescued", "ignored"), ("failures", "unreachable")),
    "terraform": Counters(("add", "change", "import", "remove"), ("errors", "exitNonzero")),
}


class Attempt(NamedTuple):
    """Who tried to put which artifact where. A `teardown` takes the service away instead."""

    emitter: str
    source: str
    service: str
    environment: str
    artifact: str
    run_id: str
    teardown: bool = False

    def finished(self, *, failed: bool, **details: object) -> Event:
        """The CloudEvent for its end. A `job` and an `instance` identify it in its run, or else the time."""
        self._check()
        time = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")  # noqa: UP017
        source = quote(self.source, safe="%/:?#[]@!$&'()*+,;=", errors="surrogateescape")
        within = [details["job"], details["instance"]] if "job" in details else [time]
        parts = [_TYPE, source, self.service, self.environment, self.artifact, self.run_id, *within]
        digest = hashlib.sha256(json.dumps(parts).encode()).hexdigest()
        context = {"id": digest[:32], "source": source, "type": _TYPE}
        subject = f"{self.service}@{self.environment}"
        content = {"pipelineName": self.emitter, "outcome": "failure" if failed else "success"}
        return {
            "specversion": "1.0",
            **context,
            "time": time,
            "subject": subject,
            "datacontenttype": "application/json",
            "data": {
                "context": {"specversion": "0.5.1", **context, "timestamp": time},
                "subject": {"id": subject, "source": source, "content": content},
                "customData": {**self._custom_data(failed), **details},
            },
        }

    def _check(self) -> None:
        if not PACKAGE_URL.fullmatch(self.artifact):
            raise UsageError("The artifact is not a package URL. Write it like pkg:oci/api@1.2.")
        if not _RUN_ID.fullmatch(self.run_id):
            raise UsageError("Make the run id 1 to 128 letters, digits, or any of . _ : -")

    def _custom_data(self, failed: bool) -> dict[str, object]:
        serving = {} if failed or self.teardown else {"servingArtifactId": self.artifact}
        return {
            "emitter": self.emitter,
            "deploymentAttempt": failed or not self.teardown,
            "runId": self.run_id,
            "service": self.service,
            "environment": self.environment,
            "attemptedArtifactId": self.artifact,
            **serving,
        }


class Spool:
    """The folder that one run of a tool reports to, as the variables CAMAYOC_CDEVENTS_* set it up."""

    def __init__(self, emitter: str) -> None:
        self._emitter = emitter
        self._run_id = _variable("RUN_ID") or os.urandom(16).hex()

    def report(self, recap: Mapping[str, int], *, host: str | None = None, teardown: bool = False) -> Path:
        """Write the event that a recap amounts to. A `host` is its environment."""
        names = ("SPOOL", "SOURCE", "SERVICE", "ENVIRONMENT", "ARTIFACT")
        given = {name: _variable(name) for name in names} | ({"ENVIRONMENT": host} if host else {})
        if missing := [_PREFIX + name for name, value in given.items() if not value]:
            raise UsageError(f"Set {', '.join(missing)}.")
        folder, source, service, environment, artifact = given.values()
        attempt = Attempt(self._emitter, source, service, environment, artifact, self._run_id, teardown)
        counters = COUNTERS[self._emitter]
        counted = {name: recap[name] for name in counters.names}
        return spool(attempt.finished(failed=counters.failed(recap), recap=counted), folder)


def spool(event: Event, folder: str) -> Path:
    """Write an event's file. The same content again changes nothing, and other content is refused."""
    file = Path(os.path.expanduser(folder), f"{event['time'].replace(':', '')}-{event['id']}.json")  # noqa: PTH111
    text = json.dumps(event) + "\n"
    try:
        write_atomically(file, text, replace=False)
        if file.read_bytes() != text.encode():
            raise UsageError(f"{file} holds another event. Move it away.")
    except OSError as error:
        raise UnreachableError(f"The spool {folder} cannot be written: {error.strerror}.") from None
    return file


def _variable(name: str) -> str:
    return os.environ.get(_PREFIX + name, "").strip()
