import random

import pytest

WORDS = {
    "accepted": [
        *["APPROVED", "✔️ Accepted", ":white_check_mark: Accepted", "Agreed (replaces record 12)", "✅"],
        *["Partly superseded", "Accepted, partially superseded by ADR 9", "Superseded in part by ADR 9"],
        *["Proposed → Accepted", "~~Proposed~~ Accepted", "Accepted; the v1 client was superseded long ago"],
        *["Decided.", "2018-06-14 Accepted", "Accepted (was proposed in May)", "Accepted, not implemented"],
    ],
    "proposed": [
        *["Draft", "In Review", "under discussion", "Pending approval", "Not yet accepted", "WIP", "on_hold"],
        *["PROPOSED: Not Implemented", "Proposed, partly superseded", "Proposed / Draft", "To be approved"],
    ],
    "rejected": ["Not accepted", "ABANDONED", "Withdrawn"],
    "deprecated": ["Deprecated", "No longer active"],
    "superseded": [
        *["⌛️ Superseded", "Superceded by the wiki", "Accepted, superseded by ADR 9"],
        *["Accepted (superseded)", "Accepted. Superseded by the handbook."],
    ],
    None: ["TBD", "-", "N/A", "{proposed}", "[Proposed | Accepted | Rejected]", "Draft / Approved", "Purple"],
}


@pytest.mark.parametrize(("words", "status"), [(w, status) for status, ws in WORDS.items() for w in ws])
def test_words(one, words, status):
    assert one(f"# T\n\n- Status: {words}\n").status == status


@pytest.mark.parametrize(
    "text",
    [
        "# T\n\n## Decision\n\nX\n\n## Status\n\nRejected",
        "# T\n\n## Summary\n\n### Status\n\nRejected",
        "# T\n\n## 1. 🚦 STATUS:\n\n**Rejected**",
        "# T\n\n## Status: Rejected",
        "# T\n\n##Status\nRejected",
        "# T\n\n## Status\n\n### Rejected",
        "# T\n\n## Status\n\nStatus: Rejected",
        "# T\n\n## Status\n\n| Status | Date |\n|-|-|\n| Rejected | 2020-01-02 |",
        "# T\n\n## Status\n\n- [ ] Proposed\n- [x] Rejected\n- [ ] Accepted",
        "# T\n\n## Status\n\nProposed 2020-01-02\n\nRejected 2020-02-03",
        "# T\n\n## Status\n\n- 2020-02-03: Rejected\n- 2020-01-02: Proposed",
        "# T\n\n## Status\n\nRejected\n\nAccepted alternatives are listed below.",
        "T\n=\n\nStatus\n------\nRejected",
        "# T\n\n**Status:** Rejected\n**Date:** 2020-01-02",
        "# T\n\n**Date**: 2020-01-02 | **Status**: Rejected",
        "# T\n\n> Status - Rejected",
        "# T\n\n**Status**\n\nRejected\n\n**Decision**\n\nX",
        "# T\n\n* Status:\n  * Rejected",
        "# T\n\n| Status | Rejected |\n|-|-|\n| Date | 2020-01-02 |",
        "# T\n\n| Status | Rejected |\n| Date | 2020-01-02 |",
        "# T\n\n| Date | Author | Status |\n|-|-|-|\n| 2020-01-02 | Ops | Rejected |",
        "# T\n\n<table>\n<tr><th>Status</th><td>Rejected</td></tr>\n</table>",
        "# T\n\n## Metadata\n\n| Key | Value |\n|-|-|\n| Status: | `Rejected` |",
        "---\nStatus: 'Rejected'\n---\n# T",
        "---\ntitle: a: b\nstatus: rejected\n---\n# T",
        '+++\nstatus = "rejected"\n+++\n# T',
        "<!-- licence -->\n---\nstatus: rejected\n---\n# T",
        "---\ntitle: 'ADR007: [rejected] T'\n---\n\nX",
    ],
)
def test_places(one, text):
    assert one(text).status == "rejected"


@pytest.mark.parametrize(
    "text",
    [
        "```\nStatus: accepted\n```",
        "<!--\n## Status\n\nAccepted\n-->",
        "The status: accepted by most.",
        "## Context\n\nStatus: accepted",
        "## Status quo\n\nAccepted practice is to poll.",
        "## Options\n\n### Kafka\n\n#### Status\n\nRejected",
        "## Reviews\n\n| Status | Approved |\n|-|-|",
        "## Status\n\nWhat is the status, such as proposed, accepted, rejected, superseded, etc.?",
    ],
)
def test_decoys(one, text):
    assert one(f"# T\n\n{text}").status is None


def test_unknown_words_are_kept_and_reported(read):
    collection = read({"1-a.md": "# T\n\nStatus: Purple\n\n## Decision\n\nX"})
    assert collection.adrs[0].status_text == "Purple"
    assert "not understood" in collection.warnings[0][1]


def test_the_visible_status_wins_with_a_warning(read):
    collection = read({"1-a.md": "---\nstatus: draft\n---\n# T\n\nStatus: Accepted\n\n## Decision\n\nX"})
    assert collection.adrs[0].status == "accepted"
    assert "more than one status" in collection.warnings[0][1]


@pytest.mark.parametrize(
    ("section", "status"),
    [
        ("⬜ Proposed ⬜ Accepted ✅ Rejected", "rejected"),
        ("[x] Proposed [ ] Accepted", "proposed"),
        ("- [x] Proposed\n- [x] Accepted\n- [x] Deprecated\n- [ ] Superseded", "deprecated"),
        ("Proposal rejected", "rejected"),
        ("Accepted, later withdrawn", "rejected"),
        ("Accepted (rejected options are below)", "accepted"),
        ("Proposed 2020-01-02, accepted 2020-02-03", "accepted"),
        ("Proposed (accepted once merged)", "proposed"),
        ("Accepted on: 2020-01-02\n\nSuperseded: 2021-02-03", "superseded"),
        ("Accepted 2020-01-02\n\nDeprecated fields went on 2021-02-03", "accepted"),
        ("Accepted\n\nRejected: Kafka", "accepted"),
        ("Rejected\n\nApproved by Ann", "rejected"),
        ("Deprecated by the board\n\nAccepted", "deprecated"),
        ("Accepted\n\nDeprecated by the board", "deprecated"),
        ("Rejected\n\nAccepted", None),
        ("Accepted 2020-01-02\n\nReview on 2021-01-02", None),
        ("Never accepted", None),
        ("❌ Not implemented", None),
        ('A record is "proposed" until it is "accepted".', None),
    ],
)
def test_the_status_is_right_or_reported(read, section, status):
    collection = read({"1-a.md": f"# T\n\n## Status\n\n{section}\n\n## Decision\n\nX"})
    assert collection.adrs[0].status == status
    assert bool(collection.warnings) == (status is None)


@pytest.mark.parametrize(
    ("head", "entry"),
    [
        ("", "- {1} after a vote on {0}"),
        ("", "- {0}: {1} by the board"),
        ("| Date | Status |\n|-|-|\n", "| {0} | {1} |"),
        ("| Status | By | When |\n|-|-|-|\n", "| {1} | Ann | {0} |"),
    ],
)
def test_the_latest_entry_wins_in_any_order(read, head, entry):
    chance = random.Random(1)
    for _ in range(8):
        stages = ["Proposed", *chance.sample(["Accepted", "Rejected", "Deprecated"], 2)]
        entries = [entry.format(f"202{year}-03-04", stage) for year, stage in enumerate(stages)]
        chance.shuffle(entries)
        collection = read({"1-a.md": f"# T\n\n## Decision\n\nX\n\n## Status\n\n{head}" + "\n".join(entries)})
        assert (collection.adrs[0].status, collection.warnings) == (stages[-1].lower(), [])


@pytest.mark.parametrize(
    ("top", "status"),
    [
        ("# T\n\n> **DEPRECATED**: see the handbook.", "deprecated"),
        ("# T\n\nThis ADR was withdrawn after the trial.\n\nStatus: accepted", "rejected"),
        ("# T - Rejected", "rejected"),
        ("# 7. DEPRECATED: T", "deprecated"),
        ("# T (abgelehnt)", "rejected"),
        ("# T\n\nDeprecated calls are slow.", None),
    ],
)
def test_a_status_with_no_key(one, top, status):
    adr = one(f"{top}\n\n## Decision\n\nX")
    assert (adr.title, adr.status) == ("T", status)
