import json
import random

LINK = {"issue_id": "a", "depends_on_id": "b", "type": "blocks"}
ISSUE = {"id": "a", "title": "A", "created_at": "2026-03-01", "status": "open", "labels": ["plan"]}
FIELDS = [*ISSUE, "updated_at", "closed_at", "assignee", "issue_type", "dependencies", "dependency_count"]
ODD = [
    *(None, True, -1, 1e300, "", " ", "\0", "\ud800", "a b>", "\u2028", "plan", "closed", [], [1], {}),
    *(["\ud800"], [LINK], [{**LINK, "depends_on_id": "<\0 >"}], [{**LINK, "depends_on_id": "a"}]),
    *("9999-12-31T23:59:59Z", "0001-01-01T00:00:00+14:00", "2026-02-30", "2026-03-01T24:00:00Z"),
    *("2026-03-01T23:59:60Z", "2026-03-01T00:00:00+23:59", "2026-03-01T00:00:00." + "1" * 40 + "Z"),
]


def test_any_line_is_recorded_or_skipped_and_spoils_no_verdict(memory, project):
    chance, lines = random.Random(0), []
    for number in range(600):
        changed = {chance.choice(FIELDS): chance.choice(ODD) for _ in range(chance.randint(1, 2))}
        line = json.dumps({**ISSUE, "id": "a" if number % 3 else f"n{number}", **changed})
        lines.append(line[: chance.randrange(len(line))] if number % 10 == 9 else line)
    (project / "issues.jsonl").write_text("\n".join(lines))
    imported = memory.work.import_tracker("issues.jsonl")
    assert imported["recorded"] > 20 < len(imported["skipped"])
    assert memory.work.import_tracker("issues.jsonl")["recorded"] == 0
    assert json.dumps([memory.work.blocked_by(), memory.work.review_due()], ensure_ascii=False).encode()
