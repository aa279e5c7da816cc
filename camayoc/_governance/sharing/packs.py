"""`memory.packs`."""

from collections.abc import Iterator
from typing import cast

from camayoc._base.errors import RefusedError, UsageError, Violation
from camayoc._governance.sharing.keys import Team
from camayoc._governance.sharing.receive import Received, Receiver
from camayoc._governance.sharing.send import Parcel, Selection
from camayoc._governance.sharing.sync import Synced, sync
from camayoc._model.envelopes import Invalid, Keys, pinned
from camayoc._model.packs import SharedPack, as_pack, open_pack
from camayoc._store.store import Store


class Packs:
    """Send records to other stores and take theirs in, signatures and all. This is the owner's alone."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def share(
        self, *, scope: str | None = None, subject: str | None = None, min_consent: str = "shareable"
    ) -> SharedPack:
        """Return a RememberKit pack with a signed manifest.

        Nothing private leaves, whatever `min_consent` is. Raises `UsageError` for an unknown consent.
        """
        parcel = Parcel(self._store, Selection(scope, subject, min_consent))
        return cast(
            "SharedPack", {**parcel.heading, "records": [*parcel.records()], "manifest": parcel.manifest()}
        )

    def _share_as_text(self, scope: str | None, subject: str | None, min_consent: str) -> Iterator[str]:
        """As `share`, in pieces of JSON."""
        return Parcel(self._store, Selection(scope, subject, min_consent)).as_text()

    def receive(self, pack: object, *, trusted_keys: Keys) -> Received:
        """Verify a pack, or one record, and pass it through the gate; all or nothing.

        Returns the counts. Raises `RefusedError` if it does not verify or pass, and `UsageError` if a key
        is malformed or revoked.
        """
        store = self._store
        store.identity.require_owner("import a pack")
        team, keys = Team(store), pinned(trusted_keys)
        if keys & team.revoked:
            raise UsageError(f"A key that you name is revoked in {store.settings.file}.")
        if keys - team.trusted:
            store.identity.require_owner("trust a key that the settings do not list")
        try:
            verified = open_pack(as_pack(pack), keys)
        except Invalid as error:
            violation = Violation(None, None, "verification", f"The pack does not verify: {error}.")
            raise RefusedError("Refused; nothing was written.", [violation]) from None
        return Receiver(store, verified, team.aliases).admit()

    def sync(self) -> Synced:
        """Import the listed teammates' files in the store's `shared` folder, and write this user's own.

        Returns the counts. A file or record that cannot be taken in is reported in the result, not raised.
        """
        return sync(self._store)

    def _load(self) -> Synced:
        """As `sync`, and nothing is shared."""
        return sync(self._store, write=False)
