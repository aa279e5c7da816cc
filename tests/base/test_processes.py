import os
import signal

import pytest

from camayoc._base import limits
from camayoc._base.errors import LimitError
from camayoc._base.processes import TimedOutError, run


def test_a_timeout_kills_the_children_too(project):
    os.mkfifo("alive")
    alive = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    with pytest.raises(TimedOutError):
        run(["sh", "-c", "(echo up; sleep 5; echo survived) > alive & wait"], seconds=0.5, limit=10)
    os.set_blocking(alive, True)
    with os.fdopen(alive) as stream:
        assert stream.read() == "up\n"


def test_a_program_that_closes_its_output_still_times_out():
    with pytest.raises(TimedOutError):
        run(["sh", "-c", "exec >&- 2>&-; sleep 60"], seconds=0.1, limit=10)


def test_a_daemon_that_holds_standard_error_is_not_waited_for():
    done = run(["sh", "-c", "sleep 60 > /dev/null & echo $!"], seconds=10, limit=20)
    os.kill(int(done.out), signal.SIGKILL)
    assert done.status == 0


def test_input_is_empty_and_output_is_bounded():
    done = run(["sh", "-c", "cat; yes | head -c 500000 >&2; printf abc"], seconds=10, limit=3)
    assert (done.out, len(done.err)) == (b"abc", limits.STDERR_BYTES)
    with pytest.raises(LimitError):
        run(["printf", "abcd"], seconds=10, limit=3)
