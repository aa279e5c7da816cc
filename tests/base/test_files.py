import errno
import fcntl
import os

import pytest

from camayoc._base.files import write_atomically


@pytest.mark.parametrize(("supported", "expected"), [(True, [51]), (False, [51, "fsync"])])
def test_on_macos_a_write_flushes_the_drive_if_it_can(project, monkeypatch, supported, expected):
    calls = []

    def control(descriptor, command):
        calls.append(command)
        if not supported:
            raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("fsync"))
    write_atomically(project / "kept", "text")
    assert (calls, (project / "kept").read_text()) == (expected, "text")
