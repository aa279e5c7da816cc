"""An Ansible callback that spools one CDEvent for each host."""

import sys
from pathlib import Path

from ansible import context
from ansible.plugins.callback import CallbackBase

# In a clone, Camayoc need not be installed.
sys.path.extend(str(root) for root in Path(__file__).resolve().parents[2:3] if (root / "camayoc").is_dir())

from camayoc import CamayocError
from camayoc._formats.cdevents.emitting import Spool

DOCUMENTATION = """
name: cdevents
type: aggregate
short_description: Report each host's result to Camayoc as a CDEvent
description:
  - Writes one event for each host to a folder that C(camayoc import cdevents) reads.
  - Set E(CAMAYOC_CDEVENTS_SPOOL), E(CAMAYOC_CDEVENTS_SOURCE), E(CAMAYOC_CDEVENTS_SERVICE) and
    E(CAMAYOC_CDEVENTS_ARTIFACT), and optionally E(CAMAYOC_CDEVENTS_RUN_ID).
  - An event holds the recap's counts, and no variable or output. Check mode gives none.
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
        self._checking = False
        self._deployed_to = set()

    def v2_playbook_on_play_start(self, play):
        self._checking = context.CLIARGS.get("check") or play.check_mode

    def v2_runner_on_start(self, host, task):
        if not self._checking:
            self._deployed_to.add(host.get_name())

    def v2_playbook_on_stats(self, stats):
        # The stats so far follow each playbook, and a failure ends the run.
        self._playbooks_left -= 1
        if self._playbooks_left > 0 and not any([*stats.failures.values(), *stats.dark.values()]):
            return
        spool = Spool("ansible")
        for host in sorted(self._deployed_to & stats.processed.keys()):
            try:
                spool.report(stats.summarize(host), host=host)
            except CamayocError as error:
                self._display.warning(f"Camayoc wrote no event. {error}")
