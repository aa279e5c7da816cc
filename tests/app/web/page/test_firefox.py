"""The page in the system's Firefox, which Playwright cannot drive. Marionette is its own remote control."""

import json
import os
import shutil
import socket
import subprocess
import time

import pytest

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
# A free port, and no talk with the world: with no proxy and no names, it reaches only the test's address.
PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._read()
        self.call("NewSession", timeouts={"implicit": 30_000})

    def call(self, command, **arguments):
        message = json.dumps([0, 1, f"WebDriver:{command}", arguments]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._read()
        assert not error, error["message"]
        return result.get("value")

    def find(self, xpath):
        """Waits for it."""
        [element] = self.call("FindElement", using="xpath", value=xpath).values()
        return element

    def follow(self, link):
        self.call("ElementClick", id=self.find(f"//a[.='{link}']"))

    def shows(self, text):
        self.find(f"//main[contains(., '{text}')][not(.//*[@aria-busy or @role='alert'])]")

    def _read(self):
        length = b""
        while (byte := self._stream.read(1)).isdigit():
            length += byte
        return json.loads(self._stream.read(int(length)))


@pytest.fixture
def firefox(tmp_path):
    if not FIREFOX:
        pytest.skip("Firefox is not installed")
    (profile := tmp_path / "profile").mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, env=os.environ | {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}) as process:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + 90
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.1)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), timeout=90) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.kill()


def test_a_walk_in_firefox(repository, server, firefox):
    firefox.call("Navigate", url=server.url)
    firefox.shows("arrow was removed")
    firefox.follow("src/app.py:2")
    firefox.shows("Start-up order matters")
    firefox.follow("Log with structlog")
    firefox.shows("We log with structlog")
    firefox.call("Back")
    firefox.shows("Start-up order matters")

    firefox.follow("Review")
    token = firefox.find("//input[@name='token']")
    firefox.call("ElementSendKeys", id=token, text=server.tokens["owner"] + "\ue007")
    firefox.shows("Workers poll every second")
    firefox.follow("Timeline")
    firefox.shows("scout")
    firefox.follow("SPARQL")
    firefox.call("ElementClick", id=firefox.find("//button[.='Run']"))
    firefox.shows("We log with structlog")
