"""`Memory.deployments`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from camayoc._base.files import StrPath
from camayoc._formats.cdevents.files import entries_at, entries_in
from camayoc._knowledge.deployments.recording import record
from camayoc._knowledge.deployments.records import Deployment, deployments
from camayoc._store.importing import Imported
from camayoc._store.store import Store

if TYPE_CHECKING:
    from camayoc._knowledge.deployments.terraform import Applied


class Deployments:
    def __init__(self, store: Store) -> None:
        self._store = store

    def list(self, *, service: str | None = None, environment: str | None = None) -> list[Deployment]:
        """The recorded events, newest first."""
        return [
            each
            for each in deployments(self._store)
            if service in (None, each["service"]) and environment in (None, each["environment"])
        ]

    def import_cdevents(
        self, path: StrPath, *, scope: str | None = None, consent: str | None = None
    ) -> Imported:
        """Record the events in a file (one, an array, or one on each line) or in a spool folder."""
        self._store.identity.require_owner("import cdevents")
        imported = record(
            self._store, "import cdevents", entries_at(path, self._store.project), scope, consent
        )
        if not (imported["recorded"] or imported["unchanged"] or imported["skipped"]):
            imported["warnings"].append({"source": str(path), "reason": "It holds no events."})
        return imported

    def terraform(self, *arguments: str, echo: Callable[[str], None] = print) -> "Applied":
        """Run Terraform as `camayoc terraform` does. Its event goes to the spool, and not into the store."""
        from camayoc._knowledge.deployments.terraform import run

        return run(arguments, echo)

    def receive(self, events: object) -> Imported:
        """Record one event or a list of them, as parsed JSON. Agents may: it never replaces a record.

        What is not recorded, such as a known source and id with other content, is in `skipped`.
        """
        return record(self._store, "receive", entries_in(events, "received event"))
