"""Reading users' files, writing ours, and locking them."""

import errno
import fcntl
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path

from camayoc._base import limits
from camayoc._base.errors import BusyError, LimitError, NotFoundError, UnreadableError

StrPath = str | os.PathLike[str]

POLL_SECONDS = 0.002

_REFUSALS = (errno.EROFS, errno.EACCES, errno.EPERM)


def read_text(file: StrPath, limit: int | None = None, *, regular: bool = False) -> str:
    """The UTF-8 text of a file, or of standard input for `-`, without a byte order mark."""
    return decode_text(read_bytes(file, limit, regular=regular), file)


def read_bytes(file: StrPath, limit: int | None = None, *, regular: bool = False) -> bytes:
    """With `regular`, a pipe or device is refused, since nobody asked to wait for it."""
    limit = limit or limits.FILE_BYTES
    too_large = LimitError(f"{file} is larger than the limit of {limit:,} bytes. Split it.")
    try:
        if file == "-":
            data = sys.stdin.buffer.read(limit + 1)
        elif (size := Path(file).stat().st_size) > limit:
            raise too_large
        elif regular and not Path(file).is_file():
            raise UnreadableError(f"{file} is not a regular file.")
        else:
            with Path(file).open("rb") as stream:
                # A pipe or device has no size. Asking for the limit would allocate all of it.
                data = stream.read(-1 if size else limit + 1)
    except FileNotFoundError:
        raise NotFoundError(f"{file} does not exist.") from None
    except OSError as error:
        raise UnreadableError(f"{file} cannot be read: {error.strerror}.") from None
    if len(data) > limit:
        raise too_large
    return data


def decode_text(data: bytes, name: StrPath) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableError(f"{name} is not UTF-8 (line {line}). Save it as UTF-8.") from None


def expand_home(path: StrPath) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise NotFoundError(f"{path} starts in the home folder of no known user. Spell it out.") from None


@contextmanager
def streamed(file: Path) -> Iterator[BufferedReader]:
    """As `read_bytes` of a regular file, for one that is too large to hold at once."""
    try:
        if not file.is_file() or file.stat().st_size > limits.FILE_BYTES:
            read_bytes(file, regular=True)  # It raises, and says why.
        with file.open("rb") as stream:
            yield stream
    except OSError as error:
        raise UnreadableError(f"{file} cannot be read: {error.strerror}.") from None


def write_atomically(
    file: Path, text: str | Iterable[bytes], *, mode: int = 0o666, replace: bool = True
) -> None:
    """Write so that a reader sees the whole text or none. Without `replace`, an existing file wins."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.urandom(6).hex()}")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as stream:
            stream.writelines([text.encode()] if isinstance(text, str) else text)
            stream.flush()
            make_durable(stream.fileno())
        if replace:
            draft.replace(file)
        else:
            os.link(draft, file)
    except FileExistsError:
        pass
    finally:
        draft.unlink(missing_ok=True)


def make_durable(descriptor: int) -> None:
    """Put a file or folder on the disk. On macOS, `fsync` leaves it in the drive's cache."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):  # Some file systems, such as network ones, have only `fsync`.
            fcntl.fcntl(descriptor, full_sync)
            return
    os.fsync(descriptor)


def is_read_only(lock: Path) -> bool:
    """Whether this process may not write the folder that a lock file guards. It makes both if it may."""
    try:
        if not os.access(lock.parent, os.W_OK):
            lock.parent.mkdir(parents=True, exist_ok=True)
        # Some sandboxes refuse what `access` allows.
        os.close(os.open(lock, os.O_RDWR | os.O_CREAT, 0o666))
    except OSError as error:
        return error.errno in _REFUSALS
    return not os.access(lock.parent, os.W_OK)


@contextmanager
def locked(file: Path, *, shared: bool = False, wait: float | None = None) -> Iterator[None]:
    """Hold a lock on `file` against other processes and threads. It is not re-entrant.

    The system releases it if its process dies. A shared lock needs no leave to write, and where its file
    cannot even be made, the reader goes on without it.
    """
    wait = limits.LOCK_SECONDS if wait is None else wait
    deadline = time.monotonic() + wait
    if (descriptor := _open_lock(file, shared)) is None:
        yield
        return
    try:
        while not _try_lock(descriptor, shared):
            if time.monotonic() >= deadline:
                raise BusyError(f"Another process has held {file} for {wait:g} s. Try again.")
            time.sleep(POLL_SECONDS)
        yield
    finally:
        os.close(descriptor)


def _open_lock(file: Path, shared: bool) -> int | None:
    try:
        return os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        if not shared or error.errno not in (*_REFUSALS, errno.ENOENT):
            raise
    try:
        return os.open(file, os.O_RDONLY)
    except FileNotFoundError:
        return None


def _try_lock(descriptor: int, shared: bool) -> bool:
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
