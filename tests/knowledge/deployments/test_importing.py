import hashlib
import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camayoc import ForbiddenError, NotFoundError, UnreadableError
from camayoc._base.times import instant
from camayoc._formats.cdevents.emitting import Attempt
from camayoc._formats.cdevents.events import read_event

RECAP = {"add": 1, "change": 0, "import": 0, "remove": 0, "errors": 0, "exitNonzero": 0}
UNVERIFIED = {"attemptedArtifactId": "pkg:oci/api@2", "rollbackVerified": False}


def service(id="1", kind="deployed", at="2026-03-02T09:00:00Z", name="api", version=1, **custom):
    kind = f"dev.cdevents.service.{kind}.0.2.0"
    content = {"environment": {"id": "production"}, "artifactId": f"pkg:oci/api@{version}"}
    return {
        "context": {"version": "0.4.1", "id": id, "source": "/cd", "type": kind, "timestamp": at},
        "subject": {"id": name, "content": content},
        "customData": custom,
    }


def pipeline(failed=False):
    attempt = Attempt("terraform", "/ci", "api", "production", "pkg:oci/api@2", "7")
    return attempt.finished(failed=failed, recap={**RECAP, "errors": int(failed)})


def changed(event, path, value):
    *parents, last = path.split(".")
    inner = event
    for key in parents:
        inner = inner[key]
    inner[last] = value
    return event


def tally(imported):
    return imported["recorded"], imported["unchanged"], len(imported["skipped"])


def test_an_event_is_named_by_its_source_and_id(memory):
    assert tally(memory.deployments.receive(service(at="2026-03-02t09:00:00.123456789+01:00"))) == (1, 0, 0)
    assert memory.deployments.list() == [
        {
            "iri": "urn:camayoc:deployment-event-" + hashlib.sha256(b"/cd\x001").hexdigest()[:16],
            "service": "api",
            "environment": "production",
            "outcome": "succeeded",
            "occurred_at": "2026-03-02t09:00:00.123456789+01:00",
            "artifact": "pkg:oci/api@1",
            "attempted_artifact": None,
        }
    ]


@pytest.mark.parametrize(
    ("event", "outcome", "serving", "attempted"),
    [
        (service(kind="upgraded"), "succeeded", "1", None),
        (changed(service(), "context.version", "0.3.0"), "succeeded", "1", None),
        (service(at="2016-12-31T15:59:60-08:00"), "succeeded", "1", None),
        (service(kind="rolledback"), "rolledback", "1", None),
        (service(kind="rolledback", **UNVERIFIED), "failed", "1", "2"),
        (pipeline(), "succeeded", "2", "2"),
        (changed(pipeline(), "data.customData.recap.add", 1.0), "succeeded", "2", "2"),
        (pipeline() | {"data": json.dumps(pipeline()["data"])}, "succeeded", "2", "2"),
        (pipeline(failed=True)["data"], "failed", None, "2"),
        (changed(pipeline(failed=True), "data.subject.content.outcome", "error"), "failed", None, "2"),
    ],
)
def test_outcomes(event, outcome, serving, attempted):
    artifacts = [version and f"pkg:oci/api@{version}" for version in (serving, attempted)]
    assert read_event(event).report == ("api", "production", outcome, *artifacts)


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        (7, "not a CDEvent"),
        (service(kind="removed"), "is not version 0 of"),
        (changed(service(), "context.type", "dev.cdevents.service.deployed.1.0.0"), "is not version 0 of"),
        (changed(service(), "context.version", "0.7.0"), "0.7.0 is not known"),
        (changed(pipeline(), "type", "dev.cdevents.service.deployed.0.3.0"), "differs"),
        (changed(pipeline(), "specversion", "0.3"), "must be 1.0"),
        (changed(pipeline(), "data", "{"), "not valid JSON"),
        (changed(pipeline(), "time", "yesterday"), "real time"),
        (changed(pipeline(), "data.subject.content.outcome", "cancel"), "'cancel'"),
        (changed(pipeline(), "data.subject.content", {}), "outcome is missing"),
        (changed(pipeline(), "data.customData.deploymentAttempt", 1), "not a deployment"),
        (changed(pipeline(), "data.customData.servingArtifactId", None), "servingArtifactId is missing"),
        (changed(pipeline(), "data.customData.recap.exitNonzero", 1), "contradict"),
        (changed(pipeline(failed=True), "data.customData.recap.errors", 0), "contradict"),
        (changed(pipeline(), "data.customData.recap.add", True), "recap.add must be a count"),
        (changed(pipeline(), "data.customData.emitter", "ansible"), "recap.ok must be a count"),
        (service(kind="rolledback", rollbackVerified=False), "attemptedArtifactId is missing"),
        (service(kind="rolledback", rollbackVerified="false"), "true or false"),
        (changed(service(), "subject.content.artifactId", "api:1.2"), "not a package URL"),
        *((service(id=id), "context.id must be a string") for id in (1, " ", "a\0b", "\ud800")),
        (service(name="a" * 2001), "limit of 2,000"),
        *(
            (service(at=at), "real time")
            for at in (
                "2026-02-30T09:00:00Z",
                "2026-03-02T24:00:00Z",
                "2026-03-02T09:00:60Z",
                "2016-12-31T23:59:60+01:00",
                "2026-03-02T09:00:00+15:00",
                "2026-03-02T09:00:00",
                "0001-01-01T00:00:00+01:00",
            )
        ),
    ],
)
def test_what_is_in_doubt_is_refused(event, reason):
    with pytest.raises(UnreadableError, match=reason):
        read_event(event)


def test_a_time_as_a_shell_script_spells_it_is_the_same_event(memory):
    spellings = ["2026-03-02 09:00:00+0100", "2026-03-02T09:00:00+01:00"]
    assert tally(memory.deployments.receive([service(at=at) for at in spellings])) == (1, 1, 0)


@given(st.data())
def test_any_value_in_any_field_is_read_or_refused(data):
    def paths(value, prefix=""):
        for key, inner in value.items():
            yield prefix + key
            yield from paths(inner, f"{prefix}{key}.") if isinstance(inner, dict) else ()

    event = pipeline()
    junk = st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from([[], {}, [[]]])
    changed(event, data.draw(st.sampled_from(list(paths(event)))), data.draw(junk))
    try:
        assert read_event(event).report[2:] == ("succeeded", "pkg:oci/api@2", "pkg:oci/api@2")
    except UnreadableError as error:
        assert error.message


ZONES = st.integers(-14 * 60, 14 * 60).map(lambda minutes: timezone(timedelta(minutes=minutes)))
MOMENTS = st.datetimes(datetime(2026, 1, 1), datetime(2026, 1, 1, 0, 2), timezones=st.just(UTC))


@given(MOMENTS, ZONES, MOMENTS, ZONES)
def test_instants_compare_as_times_do(one, zone, other, other_zone):
    read = instant(one.astimezone(zone).isoformat()), instant(other.astimezone(other_zone).isoformat())
    assert (read[0] < read[1], read[0] == read[1]) == (one < other, one == other)


@pytest.mark.parametrize("zone", ["AAA-13", "BBB+11"])
def test_the_newest_is_first_whatever_the_offsets(memory, cli, zone):
    times = ["2026-03-02T01:00:00-08:00", "2026-03-02T08:00:00.000000001Z", "2026-03-02T17:00:00+09:00"]
    memory.deployments.receive([service(id=at, at=at) for at in sorted(times)])
    assert [each["occurred_at"] for each in cli("deployments", "--json", env={"TZ": zone}).json] == times


TWO = [service("1"), service("2", name="a\u2028pi")]
LINES = [json.dumps(event, ensure_ascii=False) for event in TWO]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(TWO, indent=2),
        "\n".join(LINES),
        "\ufeff" + "\r\n\r\n  ".join(LINES) + "\r\n",
        "".join(f"\ufeff{line}\n" for line in LINES),
        "".join(json.dumps(event, indent=2) + "\n" for event in TWO),
    ],
    ids=["array", "lines", "windows", "joined", "jq"],
)
def test_forms_of_a_file(memory, project, text):
    (project / "events").write_bytes(text.encode())
    assert tally(memory.deployments.import_cdevents("events")) == (2, 0, 0)
    assert tally(memory.deployments.receive(TWO)) == (0, 2, 0)


def test_a_fault_is_reported_where_it_is_and_harms_nothing_else(memory, project):
    (folder := project / "spool").mkdir()
    secret = service("3", name="postgres://ryu:hunter2hunter2@db/x")
    (folder / "a.jsonl").write_text("\n".join([LINES[0], "", '{"cut', "[" * 100, json.dumps(secret)]))
    (folder / "b.JSON").write_text(json.dumps([TWO[1], {}, TWO[0], service("1", version=9)]))
    (folder / "c.json").write_bytes(b"\xff")
    (folder / "notes.txt").write_text("Hello")
    (folder / ".being-written.json").write_text("{")
    imported = memory.deployments.import_cdevents(folder)
    assert tally(imported) == (2, 1, 7)
    places = ["a.jsonl:3", "a.jsonl:4", "a.jsonl:5", "b.JSON #2", "b.JSON #4", "c.json", "notes.txt"]
    assert [remark["source"] for remark in imported["skipped"]] == [f"spool/{place}" for place in places]
    assert "hunter2" not in json.dumps([imported, memory.deployments.list()])


def test_a_file_with_no_events_says_so(memory, project):
    (project / "empty").write_text("\n")
    (project / "cut").write_text(json.dumps(TWO, indent=2)[:-20])
    assert memory.deployments.import_cdevents("empty")["warnings"][0]["reason"] == "It holds no events."
    with pytest.raises(UnreadableError, match="cut is not valid JSON"):
        memory.deployments.import_cdevents("cut")
    with pytest.raises(NotFoundError):
        memory.deployments.import_cdevents("absent")


def test_an_agent_may_add_an_event_but_neither_replace_one_nor_import(memory, agent):
    memory.deployments.receive(service("owner's"))
    assert tally(agent.deployments.receive([service("owner's"), service("own")])) == (1, 1, 0)
    before = memory.deployments.list()
    again = agent.deployments.receive([service("owner's", version=9), service("own", version=9)])
    assert ["other content" in remark["reason"] for remark in again["skipped"]] == [True, True]
    assert (memory.deployments.list(), memory.review()) == (before, [])
    with pytest.raises(ForbiddenError):
        agent.deployments.import_cdevents("absent")


def test_what_was_forgotten_or_purged_stays_so_but_an_undone_import_can_be_repeated(memory, agent):
    memory.undo(memory.deployments.receive(TWO)["tx"])
    assert tally(agent.deployments.receive(TWO)) == (2, 0, 0)
    one, other = memory.deployments.list()
    memory.forget(one["iri"])
    memory.purge(other["iri"])
    assert tally(agent.deployments.receive(TWO)) == (0, 0, 2)
    assert memory.deployments.list() == []


def test_the_draft_of_the_next_spec_is_read(memory):
    memory.deployments.receive(changed(service(), "context.version", "0.6.0-draft"))
    assert [each["outcome"] for each in memory.deployments.list()] == ["succeeded"]


@pytest.mark.parametrize("version", ["v0.4.1", "v0.5.1"])
def test_the_published_examples(memory, shared_data, version):
    files = sorted((shared_data / "cdevents" / version / "conformance").iterdir())
    events = [changed(json.loads(file.read_text()), "context.id", file.stem) for file in files]
    assert tally(memory.deployments.receive(events)) == (3, 0, 1)
    assert sorted(d["outcome"] for d in memory.deployments.list()) == ["rolledback", "succeeded", "succeeded"]


def test_the_stored_questions_fit_imported_events(memory):
    name = "café api/v2"
    memory.deployments.receive(
        [
            service("1", name=name),
            service("2", "rolledback", "2026-03-03T12:00:00+02:00", name, **UNVERIFIED),
            service("3", "upgraded", "2026-03-03T10:30:00.123456789Z", name, version=3),
            service("4", name="web"),
        ]
    )

    def ask(question, *columns, **params):
        rows = memory.ask(question, {"service": name, **params}).as_json()["results"]["bindings"]
        return [tuple(row[column]["value"] for column in columns) for row in rows]

    assert ask("deployed-on", "app", "outcome", day="2026-03-03") == [(name, "failed"), (name, "succeeded")]
    assert ask("serving-at", "serving", at="2026-03-03T10:15:00Z") == [("pkg:oci/api@1",)]
    assert ask("attempted-and-serving", "attempted", "serving") == [("pkg:oci/api@3", "pkg:oci/api@3")]
    assert ask("deployment-frequency", "week", "succeeded", "events") == [("2026-03-02", "2", "3")]
    assert ask("failure-share", "percent") == [("33.3",)]
    assert ask("recovery-time", "incidents", "meanMinutes") == [("1", "30")]
    assert len(memory.deployments.list(service=name)) == 3
    assert memory.deployments.list(environment="staging") == []

    memory.write("""<urn:camayoc:service:web> a cam:Service ; rdfs:label "Shop" ;
        cam:provenance "declared" ; cam:declaredBy "ryu" .""")
    assert ask("failure-share", "app", service="Shop") == [("Shop",)]
    assert len(memory.deployments.list(service="Shop")) == 1
