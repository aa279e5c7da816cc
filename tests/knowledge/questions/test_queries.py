"""Every stored query, on the real engine: the rows that it gives, and near misses that it must exclude."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camayoc import ForbiddenError, Memory
from camayoc._knowledge.questions.loading import load
from camayoc._knowledge.questions.question import expand
from camayoc._model.terms import Literal, text_of

FIXTURES = Path(__file__).parent / "fixtures"
KEY = bytes(range(32))


class Case(NamedTuple):
    """`rows` is the whole answer, in these columns. Each of `excluded` is in the store, and in no cell."""

    name: str
    params: dict
    columns: str
    rows: list[str]
    excluded: list[str]


# fmt: off
CASES = [
    Case("decided-on", {"topic": "QUEUE"}, "choice why",
         ["PostgreSQL for jobs|One less server", "SQS for jobs|", "Never poll the queue.|"],
         ["Redis for jobs", "Kafka for jobs", "NATS for jobs", "ZeroMQ for jobs", "Beanstalk for jobs"]),
    Case("decided-on", {"topic": "logs"}, "title standing", ["Write logs as JSON|in force"],
         ["Write logs as text", "Send logs by email"]),
    Case("passed-over", {"topic": "queue"}, "option how instead",
         ["SQS|passed over|PostgreSQL for jobs", "Kafka for jobs|rejected|"], ["RabbitMQ", "Pulsar"]),
    Case("passed-over", {"topic": "logs"}, "option how", ["XML|passed over", "Send logs by email|rejected"],
         ["Syslog"]),
    Case("decided-in", {"item": "w-1"}, "choice standing",
         ["PostgreSQL for jobs|in force", "Redis for jobs|superseded"], ["SQS for jobs", "NATS for jobs"]),
    Case("decided-by", {"who": "ANA"}, "choice standing",
         ["PostgreSQL for jobs|in force", "Kafka for jobs|rejected"], ["Redis for jobs"]),
    Case("decided-by", {"who": "Mei"}, "title date", ["Write logs as JSON|2026-02-01"],
         ["Write logs as text"]),
    Case("recorded-by", {"who": "scout"}, "choice provenance", ["Three retries|inferred"], ["SQS for jobs"]),
    Case("who-wrote", {"record": "api.port"}, "says role commit",
         ["api.port = 7070|owner|", "api.port = 8080|owner|"], ["api.owner"]),
    Case("written", {"who": "SCOUT"}, "says role",
         ["api.owner = bo|agent", "Three retries|agent", "a challenge: api.port|agent"], ["SQS for jobs"]),
    Case("disputed", {}, "state position says role",
         ["challenged|holds|api.port: 8080|owner", "challenged|proposes|api.port: 9090|agent"],
         ["api.owner"]),
    Case("disagreements", {}, "on sign choice otherChoice",
         ["queue|one names what the other passed over|PostgreSQL for jobs|SQS for jobs"],
         ["Redis for jobs", "Kafka for jobs", "NATS for jobs", "Run pytest."]),
    Case("conventions", {"area": "testing"}, "choice", ["Run pytest.", "Seed every random test."],
         ["Never poll the queue."]),
    Case("conventions", {"area": "queue"}, "choice", ["Never poll the queue."],
         ["PostgreSQL for jobs", "SQS for jobs", "Beanstalk for jobs"]),
    Case("replaced-by", {"decision": "urn:x:zeromq"}, "choice standing",
         ["Redis for jobs|superseded", "PostgreSQL for jobs|in force"], ["Kafka for jobs", "After Kafka"]),
    Case("replaced-by", {"decision": "<urn:x:a>"}, "choice", ["Round b", "After that"], ["Rejected b"]),
    Case("items-about", {"topic": "login"}, "key title state holder",
         ['w-1|Fix "login", again|in_progress|ana', "urn:x:manual|By hand|open|ana"], ["w-2", "w-5"]),
    Case("item-timeline", {"item": "w-1"}, "at event detail",
         ["2026-03-01T00:00:00Z|created|", "2026-03-02T09:00:00Z|open|bo",
          "2026-03-03T01:00:00Z|in_progress|ana"],
         ["closed", "2026-03-09T00:00:00Z"]),
    Case("worked-on", {"who": "bo", "from": "2026-03-02", "to": "2026-03-02"}, "key", ["w-1"],
         ["w-2", "w-3"]),
    Case("worked-on", {"who": "ana", "from": "2026-03-03", "to": "2026-03-03"}, "key", ["w-1"],
         ["urn:x:manual"]),
    Case("ended-as", {"outcome": "Done"}, "key ending", ["urn:x:done|done"], ["urn:x:dropped", "w-2", "w-3"]),
    Case("ended-as", {"outcome": "closed"}, "key closed",
         ["w-2|2026-03-04T00:00:00Z", "urn:x:done|2026-03-02T00:00:00Z", "urn:x:dropped|"], ["w-3"]),
    Case("held-by", {"who": "bo"}, "key state", ["w-3|open", "w-4|deferred"], ["w-1", "w-2"]),
    Case("how-learned", {"fact": "api.port"}, "provenance evidence", ["observed|api.toml"], ["ryu"]),
    Case("how-learned", {"fact": "api.owner"}, "provenance", ["inferred"], ["api.toml"]),
    Case("only-inferred", {}, "says", ["NATS for jobs", "api.owner = bo", "The disk may be full"],
         ["Three retries", "8080"]),
    Case("believed-at", {"at": "now", "topic": "for jobs"}, "says", ["PostgreSQL for jobs", "SQS for jobs"],
         ["Redis for jobs", "Kafka for jobs", "NATS for jobs", "Beanstalk for jobs"]),
    Case("believed-at", {"at": "now", "topic": "api."}, "says", ["api.port = 8080"], ["7070", "api.owner"]),
    Case("promotions", {}, "author reason", ["scout|The config agrees"], ["urn:x:claims-a-source"]),
    Case("falsifiers", {"check": "backup"}, "falsifier", ["Restore fails", "Restore fails again"],
         ["TLS fails"]),
    Case("no-falsifier", {}, "check role", ["urn:x:glance|verifies", "urn:x:hearsay|proves"],
         ["urn:x:mutant"]),
    Case("not-repeated", {"since": "2026-03-05T00:00:00Z", "variable": "kernel"}, "check", ["urn:x:tls"],
         ["urn:x:backup-1", "urn:x:backup-2", "urn:x:mutant"]),
    Case("shown-able-to-fail", {}, "check provenBy", ["urn:x:tls|urn:x:mutant"],
         ["urn:x:backup-1", "urn:x:backup-2"]),
    Case("check-variables", {"check": "tls"}, "variable", ["kernel", "openssl"], ["disk"]),
    Case("waiting-on-closed", {}, "key waitsOn", ["w-3|w-2", "urn:x:manual|urn:x:done"],
         ["w-1", "w-4", "w-5"]),
    Case("blocker-evidence", {}, "blocker evidence", ["urn:x:quota|claimed", "urn:x:cert|reproduced"],
         ["urn:x:hunch"]),
    Case("idle-work", {"at": "2026-03-10T02:30:00Z", "hours": 121}, "key idleHours",
         ["w-1|169", "urn:x:manual|218"], ["w-2", "w-3", "w-4"]),
    Case("deployed-on", {"day": "2026-03-03"}, "event outcome",
         ["urn:x:e2|failed", "urn:x:e3|failed", "urn:x:e4|succeeded"],
         ["urn:x:e1", "urn:x:e5"]),
    Case("serving-at", {"at": "2026-03-03T01:45:00Z", "environment": "prod"}, "app serving",
         ["api|pkg:oci/api@1"],
         ["pkg:oci/api@2", "pkg:oci/api@3", "pkg:oci/web@1"]),
    Case("serving-at", {"service": "api"}, "env serving since", ["prod|pkg:oci/api@3|2026-03-09T10:30:00Z"],
         ["pkg:oci/api@4", "pkg:oci/api@5"]),
    Case("attempted-and-serving", {}, "app outcome attempted serving",
         ["api|failed|pkg:oci/api@5|pkg:oci/api@3", "urn:x:web|succeeded|pkg:oci/web@1|pkg:oci/web@1",
          "urn:x:cron|failed|pkg:oci/cron@1|"], ["pkg:oci/api@1", "pkg:oci/api@4"]),
    Case("deployment-frequency", {"service": "api", "from": "2026-03-02"}, "week succeeded events",
         ["2026-03-02|2|4", "2026-03-09|1|3"], ["2026-02-23"]),
    Case("failure-share", {"environment": "prod", "to": "2026-03-09"}, "app events failed rolledBack percent",
         ["api|6|2|1|50"], ["urn:x:web", "urn:x:cron"]),
    Case("recovery-time", {}, "app incidents unrecovered meanMinutes longestMinutes",
         ["api|3|1|60|90", "urn:x:cron|1|1||"], ["urn:x:web"]),
]
# fmt: on

# item, time, status, assignee, what it waits on. As text, w-1's two times sort the wrong way round.
READINGS = [
    ("w-1", "2026-03-02T23:00:00+14:00", "open", "bo", "w-2"),
    ("w-1", "2026-03-02T17:00:00-08:00", "in_progress", "ana", "w-3"),
    ("w-2", "2026-03-04T00:00:00Z", "closed", "bo", None),
    ("w-3", "2026-03-04T00:00:00Z", "closed", "bo", None),
    ("w-3", "2026-03-05T02:00:00.123456789Z", "open", "bo", "w-2"),
    ("w-4", "2026-03-01T00:00:00Z", "deferred", "bo", None),
    ("w-5", "2026-03-01T00:00:00Z", "tombstone", None, "w-2"),
]

# service, environment, time, outcome, serving, attempted
DEPLOYMENTS = [
    ("api", "prod", "2026-03-03T01:00:00+02:00", "succeeded", 1, None),
    ("api", "prod", "2026-03-02T17:00:00-08:00", "failed", None, 2),
    ("api", "prod", "2026-03-03t01:30:00z", "failed", 2, 2),
    ("api", "prod", "2026-03-03T02:30:00Z", "succeeded", 3, None),
    ("api", "prod", "2026-03-09T10:00:00Z", "succeeded", 4, None),
    ("api", "prod", "2026-03-09T10:30:00Z", "rolledback", 3, 4),
    ("api", "prod", "2026-03-15T23:59:60Z", "failed", None, 5),
    ("web", "staging", "2026-02-23T00:00:00Z", "succeeded", 1, None),
    ("cron", "staging", "2026-02-24T00:00:00Z", "failed", None, 1),
]

OBSERVED = 'cam:provenance "observed" ; cam:evidence "test" .\n'


def reading(number, key, time, status, assignee, waits_on):
    title = 'Fix "login", again' if key == "w-1" else "Other"
    value = json.dumps({"assignee": assignee, "id": key, "title": title}, separators=(",", ":"))
    return (
        f'<urn:x:{key}> a cam:WorkItem ; cam:identifier "{key}" ; cam:createdAt "2026-03-01" ; {OBSERVED}'
        f'<urn:x:o{number}> a cam:Observation ; cam:about <urn:x:{key}> ; cam:observedAt "{time}" ; '
        f'cam:observedStatus "{status}" ; cam:observedValue {json.dumps(value)} ; '
        + (f"cam:observedBlockedOn <urn:x:{waits_on}> ; " if waits_on else "")
        + (f'cam:observedClosedAt "{time}" ; ' if status == "closed" else "")
        + OBSERVED
    )


def deployment(number, service, environment, time, outcome, serving, attempted):
    return (
        f"<urn:x:e{number}> a cam:DeploymentEvent ; cam:deployedService <urn:x:{service}> ; "
        f'cam:environment "{environment}" ; cam:occurredAt "{time}" ; cam:deploymentOutcome "{outcome}" ; '
        f'cam:cdeventsType "dev.cdevents.x" ; cam:cloudEventSource "ci" ; cam:cloudEventId "{number}" ; '
        + (f'cam:artifactId "pkg:oci/{service}@{serving}" ; ' if serving else "")
        + (f'cam:attemptedArtifactId "pkg:oci/{service}@{attempted}" ; ' if attempted else "")
        + OBSERVED
    )


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("world") / ".camayoc", create=True, key=KEY) as memory:
        memory.write_file(FIXTURES / "records.ttl")
        memory.write("".join(reading(n, *row) for n, row in enumerate(READINGS)))
        memory.write("".join(deployment(n, *row) for n, row in enumerate(DEPLOYMENTS, 1)))
        memory.decisions.import_adr(FIXTURES / "adr")
        memory.decisions.import_rules(FIXTURES / "rules.md")
        for port in ("7070", "8080"):
            memory.facts.add("api.port", port, provenance="observed", evidence="api.toml")
        with Memory(memory.path, agent="scout", key=KEY) as scout:
            scout.facts.add("api.owner", "bo", provenance="inferred")
            scout.facts.add("api.port", "9090", provenance="inferred")
            lead = scout.decisions.decide("Three retries", provenance="inferred")
        memory.promote(lead["iri"], reason="The config agrees")
        yield memory


@pytest.fixture(scope="module")
def everything(world):
    """Every term that was ever stored."""
    terms = world.query("SELECT DISTINCT ?t { GRAPH ?g { { ?t ?p ?o } UNION { ?s ?p ?t } } }", history=True)
    return "\n".join(text_of(term) for (term,) in terms.rows)


def cells(results):
    return [
        {
            name: "" if term is None else text_of(term)
            for name, term in zip(results.variables, row, strict=True)
        }
        for row in results.rows
    ]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_query_gives_its_rows_and_no_near_miss(case, world, everything):
    """https://github.com/oxigraph/oxrdflib/issues/11"""
    rows = cells(world.ask(case.name, case.params))
    assert sorted("|".join(row[name] for name in case.columns.split()) for row in rows) == sorted(case.rows)
    for miss in case.excluded:
        assert miss in everything
        assert all(miss not in row.values() for row in rows)


def test_every_stored_query_has_rows_to_give_and_to_exclude(project):
    stored = {name for name, question in load(project).questions.items() if question.sparql}
    assert stored == {case.name for case in CASES if case.rows and case.excluded}


def test_the_queries_agree_with_the_list_of_decisions_in_force(world):
    asked = {row["decision"] for row in cells(world.ask("decided-on"))}
    assert asked == {decision["iri"] for decision in world.decisions.list()}


def test_history_is_the_owners_alone(world):
    on_history = {question["name"] for question in world.ask() if question["history"]}
    with Memory(world.path, agent="scout", key=KEY) as scout:
        assert scout.ask("conventions")
        for case in (case for case in CASES if case.name in on_history):
            with pytest.raises(ForbiddenError):
                scout.ask(case.name, case.params)
        with pytest.raises(ForbiddenError):
            scout.ask("conventions", as_of="tx:2")


def test_the_past_is_answered_as_it_stood(memory):
    old = memory.decisions.decide("Redis", provenance="declared")
    then = memory.log()[0]["time"]
    memory.decisions.decide("PostgreSQL", provenance="declared", supersedes=old["id"])
    as_of = f"tx:{old['tx']}"
    assert [row["choice"] for row in cells(memory.ask("decided-on", as_of=as_of))] == ["Redis"]
    assert [row["says"] for row in cells(memory.ask("believed-at", {"at": then}))] == ["Redis"]
    assert [row["says"] for row in cells(memory.ask("believed-at", {"at": "now"}))] == ["PostgreSQL"]
    assert cells(memory.ask("replaced-by", {"decision": old["id"][:8]}))[0]["choice"] == "PostgreSQL"


ZONES = st.integers(-12 * 4, 14 * 4).map(lambda quarters: timezone(timedelta(minutes=15 * quarters)))
MOMENTS = st.datetimes(datetime(1999, 1, 1), datetime(2040, 1, 1), timezones=ZONES)


@given(MOMENTS, MOMENTS)
def test_the_patterns_reckon_time_as_python_does(world, one, other):
    start, end = sorted([one, other])
    sparql = expand("""SELECT ?minutes ?day {
        BIND({{instant ?one}} AS ?start) BIND({{instant ?other}} AS ?end)
        {{minutes ?start ?end ?minutes}} BIND({{day ?start}} AS ?day) }""")
    texts = {"one": Literal(start.isoformat()), "other": Literal(end.isoformat(" "))}
    [row] = cells(world.query(sparql, bindings=texts))
    assert float(row["minutes"]) == pytest.approx((end - start).total_seconds() / 60, rel=0, abs=1e-6)
    assert row["day"] == start.astimezone(UTC).date().isoformat()


def test_weeks_start_on_mondays_in_utc(memory):
    times = [datetime(2025, 12, 20, tzinfo=UTC) + timedelta(hours=7 * step) for step in range(300)]
    west = timezone(timedelta(hours=-8))
    events = (("api", "prod", time.astimezone(west).isoformat(), "succeeded", 1, None) for time in times)
    memory.write("".join(deployment(n, *event) for n, event in enumerate(events)))
    weeks = Counter(str(time.date() - timedelta(time.weekday())) for time in times)
    assert {row["week"]: int(row["events"]) for row in cells(memory.ask("deployment-frequency"))} == weeks


def test_the_manual_lists_every_question(memory):
    manual = (FIXTURES.parents[3] / "docs/reference/questions.md").read_text()
    assert all(f"| `{question['name']}` | {question['question']}" in manual for question in memory.ask())
