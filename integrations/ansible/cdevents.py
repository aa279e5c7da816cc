"""An Ansible callback that spools one CDEvent for each host."""

import sys
from pathlib import Path

from ansible import context
from ansible.plugins.callback import CallbackBase

# In a clone, Camayoc need not be installed.
sys.path.extend(str(root) for root in Path(__file__).resolve().parents[2:3] if (root / "camayoc").is_dir())

from camayoc import CamayocError
from camayoc._formats.cdevents.emitting import COUNTERS, Spool

DOCUMENTATION = """
name: cdevents
type: aggregate
short_description: Report each host's result to Camayoc as a CDEvent
description:
  - Writes one event for each host to a folder that C(camayoc import cdevents) reads.
  - Set E(CAMAYOC_CDEVENTS_SPOOL), E(CAMAYOC_CDEVENTS_SOURCE), E(CAMAYOC_CDEVENTS_SERVICE) and
    E(CAMAYOC_CDEVENTS_ARTIFACT), and optionally E(CAMAYOC_CDEVENTS_RUN_ID).
  - An event holds the recap's counts, and no variable or output. Check mode gives none.
  - A host that was stopped early, with no failure of its own, gets a warning and no event.
requirements:
  - enable in configuration
"""


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "cdevents"
    CALLBACK_NEEDS_ENABLED = True

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self._playbooks_left = len(context.CLIARGS.get("args") or ())
        self._play = None
        self._batch = set()
        self._deployed_to = set()
        self._unstarted = {}
        # For each play, the hosts that have yet to reach its end. An aborted host's counts show nothing.
        self._unfinished = {}

    def v2_playbook_on_start(self, playbook):
        self._unstarted = {play._uuid: play for play in playbook.get_plays()}

    def v2_playbook_on_play_start(self, play):
        """Under `serial`, this comes once for each batch."""
        self._end_batch()
        self._unstarted.pop(play._uuid, None)
        if not _only_checks(play):
            self._play, self._batch = play, _hosts(play, "ansible_play_batch")
            self._unfinished.setdefault(play._uuid, _hosts(play, "ansible_play_hosts_all"))

    def v2_runner_on_start(self, host, task):
        if self._play:
            self._deployed_to.add(host.get_name())

    def v2_playbook_on_stats(self, stats):
        self._end_batch()
        for key, play in self._unstarted.items():
            if not _only_checks(play):
                self._unfinished[key] = _hosts(play, "ansible_play_hosts_all")
        # The stats so far follow each playbook, and a failure ends the run.
        self._playbooks_left -= 1
        if self._playbooks_left <= 0 or any([*stats.failures.values(), *stats.dark.values()]):
            self._report({host: stats.summarize(host) for host in self._deployed_to & stats.processed.keys()})

    def _end_batch(self):
        if self._play:
            # Ansible drops from the second list each host that failed, was aborted or was told to end.
            dropped = _hosts(self._play, "ansible_play_hosts_all") - _hosts(self._play, "ansible_play_hosts")
            self._unfinished[self._play._uuid] -= self._batch - dropped
        self._play = None

    def _report(self, recaps):
        # A playbook that was never loaded could be for any host.
        unfinished = set(recaps) if self._playbooks_left > 0 else set().union(*self._unfinished.values())
        stopped = {
            host for host in unfinished & recaps.keys() if not COUNTERS["ansible"].failed(recaps[host])
        }
        if stopped:
            names = ", ".join(sorted(stopped))
            self._display.warning(f"Camayoc wrote no event for hosts that did not run to the end: {names}.")
        spool = Spool("ansible")
        for host in sorted(recaps.keys() - stopped):
            try:
                spool.report(recaps[host], host=host)
            except CamayocError as error:
                self._display.warning(f"Camayoc wrote no event. {error}")


def _only_checks(play):
    return context.CLIARGS.get("check") or play.check_mode is True


def _hosts(play, variable):
    return set(play.get_variable_manager().get_vars(play=play)[variable])
