"""What programs may rely on. A line of `fixtures/interface.txt` is never changed or removed, only added.

`CAMAYOC_PIN=1 pytest tests/test_interface.py` adds the new lines. A new command needs a run in `tour` first.
"""

import inspect
import io
import json
import os
import shlex
import shutil
import subprocess
import typing
from collections.abc import Sequence
from datetime import timedelta
from functools import cached_property, wraps
from pathlib import Path
from types import UnionType

import pytest

import camayoc
from camayoc._agents.tools import TOOLS
from camayoc._app.cli import main
from camayoc._app.cli.app import command_for
from camayoc._app.web.app import endpoints
from camayoc._base import times

FIXTURES = Path(__file__).with_name("fixtures")
PINNED = FIXTURES / "interface.txt"
COMMIT = "git add -A && git commit -qm Change"
ADDING = os.environ.get("CAMAYOC_PIN") == "1"  # Read now, before `project` clears it.

EXEMPT = {
    "hook": "It speaks the agent's hook protocol, and ends the process.",
    "mcp": "It speaks MCP. Its tools are pinned.",
    "jev mcp": "It speaks MCP.",
}
"""The commands that have no JSON members to pin, and why."""

KEYED_BY_DATA = {"bindings[]", "criteria", "hints", "members", "next_checks", "properties", "questions"}
"""The objects whose keys are data. Each key is pinned as `*`."""


def function(name, called):
    yield f"python {name}()"
    parameters = [each for each in inspect.signature(called).parameters.values() if each.name != "self"]
    for place, each in enumerate(parameters):
        where = "keyword" if each.kind == each.KEYWORD_ONLY else f"place {place}"
        yield f"python {name}({each.name}): {where}{', required' * (each.default is each.empty)}"


def members(name, holder):
    for member in (each for each in dir(holder) if not each.startswith("_")):
        value = getattr(holder, member)
        if callable(value):
            yield from function(f"{name}.{member}", value)
        elif name == "Memory" and isinstance(getattr(type(holder), member, None), cached_property):
            yield f"python {name}.{member}"
            yield from members(f"{name}.{member}", value)
        else:
            yield f"python {name}.{member}"


def python(memory):
    for name in camayoc.__all__:
        value = getattr(camayoc, name)
        if inspect.isclass(value) and issubclass(value, Exception):
            yield f"python {name}: {value.__base__.__name__}, kind {value.kind}"
        else:
            yield from function(name, value)
    yield from (f"python types.{name}" for name in camayoc.types.__all__)
    yield from members("Memory", memory)
    yield from members("Jev", camayoc.Jev())
    yield from members("Results", memory.query("SELECT * {}"))


def commands(name, command):
    yield f"command {name}"
    for parameter in command.params:
        spelt = parameter.opts[0] if parameter.param_type_name == "option" else parameter.name.upper()
        yield f"command {name} {spelt}{', required' * parameter.required}"
    for below, each in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {below}", each)


def tools():
    for name, tool in TOOLS.items():
        yield f"tool {name}"
        required = tool.schema.get("required", ())
        yield from (
            f"tool {name} {each}{', required' * (each in required)}" for each in tool.schema["properties"]
        )


def routes(memory):
    """Those under /api/page are the web page's own."""
    served = (each for each in endpoints() if not each.path.startswith("/api/page/"))
    return (f"route {each.method} {each.path}, for {each.role}" for each in served)


def leaves(command, *words):
    if not hasattr(command, "commands"):
        yield " ".join(words)
    for below, each in getattr(command, "commands", {}).items():
        yield from leaves(each, *words, below)


def paths(value, path=""):
    name = path.rpartition(".")[2]
    if isinstance(value, list):
        for each in value:
            yield from paths(each, f"{path}[]")
    elif isinstance(value, dict):
        for key, each in value.items():
            below = f"{path}.{'*' if name in KEYED_BY_DATA else key}".removeprefix(".")
            yield below
            yield from paths(each, below)


def tour(run):
    """Run every command, on a store so full that the lists in the answers are not empty."""
    declared = "--provenance declared"
    run("init")
    run("bootstrap --with-claude-hooks")
    run("prove")
    run("shapes add team.ttl")
    run("shapes list")
    run("shapes remove team")

    run("write records.ttl")
    run("import adr adr")
    run("import rules rules.md")
    run("import tracker issues.jsonl")
    run("import ken .")
    run("terraform -- ./apply.sh apply -json")
    run("import cdevents spool")
    run("deployments")
    for reader in ("blocked-by", "review-due"):
        run(reader)
        run(f"{reader} --describe")
        run(f"{reader} --changes", input='{"now": 1772323200, "full": true}')

    queue = run(f"decide 'Use Kafka for events' --over SQS {declared}")["iri"]
    run("decisions")
    run(f"decide 'Type every function' --path '*.py' {declared}")
    run("rules events.py")
    run("settled 'Queue jobs in PostgreSQL'")
    run("ask")
    run("ask decided-on --param topic=cache")
    run("competency 'What did we decide about the cache?'")
    Path(".camayoc/questions").mkdir(exist_ok=True)
    Path(".camayoc/questions/bad.toml").write_text("[")
    run("competency --coverage")
    run("competency 'What did we decide?' --map --dry-run")
    run("query 'SELECT * { ?s cam:chose ?o }'")
    run("query 'ASK {}'")

    run(f"add release.owner ryu --confidence 0.8 {declared}")
    run("ground release.owner --source owner.txt --predicate contains")
    run("tick", after_days=100)
    run("serve --once", after_days=100)
    run("verify release.owner")
    run("recall release.owner")
    run("ground release.owner --generator owner.ts --predicate contains")
    run("grant owner.ts")
    run("unground release.owner 2")
    run("doubt release.owner --reason Moved")
    run(f"add release.markets --value-file markets.json {declared}")
    run("ground release.markets --source markets.json --predicate equals")
    run("verify release.markets")
    run("recall release.markets")
    run(f"add db.owner ana {declared}")
    run("ground db.owner --source owner.txt --predicate contains")
    run(f"ground {queue} --source owner.txt --predicate contains:Kafka")
    run(f"add web.owner ryu {declared}")
    run("ground web.owner --source owner.txt --predicate contains")
    run("ground web.owner --source rules.md --predicate contains")
    run("verify --all", status=4)
    run("conflicts")
    run("stale")
    run("calibration")
    run("search owner")
    run("search jobs")
    run("why release.owner")
    run("why urn:x:redis")

    run(f"remember 'Deploy on Tuesdays' --path deploy/ --consent shareable {declared}")
    run("notes")
    key = run("key")["public_key"]
    Path("pack.json").write_text(json.dumps(run("pack share")))
    run(f"pack verify pack.json --trust {key}")
    run(f"pack import pack.json --trust {key}")
    shutil.copytree(FIXTURES / "format-1/store/shared", ".camayoc/shared", dirs_exist_ok=True)
    run("sync")

    with camayoc.Memory(agent="scout") as agent:
        agent.decisions.decide("Use NATS", supersedes=queue, provenance="observed", evidence="events.py")
    run("review")
    run("promote urn:x:lead --reason Right")
    run("reject urn:x:guess --reason Wrong")
    run("forget urn:x:old")
    run("undo")
    run("purge urn:x:old --yes")
    run("token add ci")
    run("token list")
    run("token revoke ci")

    run("status")
    run("status --store owner.txt", status=1)
    run("planes")
    run("log")
    run("log --changes")
    run("checkpoint")
    run("audit")
    shutil.copy(FIXTURES / "format-1/checkpoint.json", "foreign.json")
    run("audit --checkpoint foreign.json", status=4)
    run("export")
    run("backup copy.bak")
    run("restore copy.bak --store restored")
    run("decide 'Use Go' --provenance observed", status=3)

    asked = "--state Down --instructions Urgent? --dry-run"
    run(f"jev noul {asked}")
    run(f"""jev choice {asked} --criteria '{{"web": "The site", "db": "The data"}}'""")
    run(f"""jev score {asked} --levels '["low", "high"]'""")
    run("jev bench rubrics.jsonl")
    run("jev bench rubrics.jsonl --responses /dev/null", status=1)

    Path("src").mkdir(exist_ok=True)
    Path("AGENTS.md").write_text(
        "- Always send events with `src/events.py`.\n- For example, see `src/bus.py`.\n"
    )
    Path("src/events.py").write_text("send = 1\n")
    Path("src/bus.py").write_text("bus = 1\n")
    Path("src/send.py").write_text("")
    Path("requirements.txt").write_text("httpx\nkafka-python\n")
    Path(".camayoc/checks.toml").write_text(
        '[[check]]\ndecision = "AGENTS.md"\nquote = "send events"\npaths = ["src/**"]\nforbid = "kafka"\n'
    )
    run("bootstrap")
    subprocess.run(
        f"git init -q && {COMMIT} && echo httpx > requirements.txt && {COMMIT}", shell=True, check=True
    )
    run("dropped")
    Path("src/events.py").rename("src/sending.py")
    Path("src/bus.py").unlink()
    Path("src/send.py").write_text("import kafka  # Always send events\n")
    Path("requirements.txt").write_text("httpx\nkafka-python\n")
    run("check", status=4)
    run("check --all --suspected", status=4)
    run("rules src")
    run("decisions")
    run("settled 'Always send events with kafka-python' --limit 20")
    run("conflicts")


def misfits(value, hint, path):
    """Where a value is not what its hint says. Casts and parsed JSON hide that from mypy."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, UnionType):
        yield from min(([*misfits(value, each, path)] for each in arguments), key=len)
    elif origin is typing.Literal:
        yield from [f"{path} is {value!r}"] * (value not in arguments)
    elif typing.is_typeddict(hint) and isinstance(value, dict):
        hints = typing.get_type_hints(hint)
        yield from (f"{path} lacks {key}" for key in hint.__required_keys__ - value.keys())
        for key, each in value.items():
            yield from misfits(each, hints[key], f"{path}.{key}") if key in hints else [f"{path} has {key}"]
    elif origin in (list, Sequence, dict) and isinstance(value, origin):
        for each in value.values() if origin is dict else value:
            yield from misfits(each, arguments[-1], f"{path}[]")
    elif hint not in (typing.Any, typing.Self):
        kind = dict if typing.is_typeddict(hint) else (int | float) if hint is float else origin or hint
        yield from [f"{path} is {value!r}"] * (not isinstance(value, kind))


@pytest.fixture
def typed(monkeypatch):
    """Check what each public method returns against its hint."""
    found = set()

    def checking(method):
        @wraps(method)
        def call(*arguments, **keywords):
            result = method(*arguments, **keywords)
            found.update(misfits(result, typing.get_type_hints(method)["return"], method.__qualname__))
            return result

        return call

    exported = (getattr(camayoc.types, name) for name in camayoc.types.__all__ if name != "Graph")
    for holder in filter(inspect.isclass, (camayoc.Memory, camayoc.Jev, *exported)):
        for name, method in [*vars(holder).items()]:
            if inspect.isfunction(method) and not name.startswith("_"):
                monkeypatch.setattr(holder, name, checking(method))
    yield
    assert sorted(found) == []


@pytest.fixture
def printed(project, capsys, monkeypatch, typed):
    """For each command of the tour, the paths of the members that its `--json` printed."""
    shutil.copytree(FIXTURES / "interface-project", project, dirs_exist_ok=True)
    shutil.copytree(FIXTURES / "adr", "adr")
    Path(".ken/facts/api").mkdir(parents=True)
    Path(".ken/ken.toml").touch()
    Path("fact.json").rename(".ken/facts/api/owner.json")
    Path("apply.sh").chmod(0o755)
    emitter = {
        "SPOOL": "spool",
        "SOURCE": "ci",
        "SERVICE": "api",
        "ENVIRONMENT": "live",
        "ARTIFACT": "pkg:oci/a@1",
    }
    for name, value in emitter.items():
        monkeypatch.setenv(f"CAMAYOC_CDEVENTS_{name}", value)
    names, found = set(leaves(command_for(None))), {}

    def run(line, status=0, input="", after_days=0):
        if after_days:
            monkeypatch.setattr(times, "now", lambda now=times.now: now() + timedelta(after_days))
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(input.encode())))
        with pytest.raises(SystemExit) as ended:
            main(["--json", *shlex.split(line)])
        out, err = capsys.readouterr()
        assert ended.value.code == status, f"{line}\n{out}{err}"
        name, answer = next(each for each in names if f"{line} ".startswith(f"{each} ")), json.loads(out)
        found.setdefault(name, set()).update(paths(answer))
        return answer

    tour(run)
    return found


def compare(now, kinds):
    lines = set(PINNED.read_text().splitlines())
    pinned = {line for line in lines if line.split()[0] in kinds}
    assert sorted(pinned - now) == [], "A released name was removed or changed."
    if ADDING:
        PINNED.write_text("".join(f"{line}\n" for line in sorted(lines | now)))
    else:
        assert sorted(now - pinned) == [], "Make these private, or pin them: run this with CAMAYOC_PIN=1."


def test_the_public_names_are_those_pinned(memory):
    now = {*python(memory), *commands("camayoc", command_for(None)), *tools(), *routes(memory)}
    compare(now, ("python", "command", "tool", "route"))


def test_the_json_members_of_every_command_are_those_pinned(printed):
    unpinned = {name for name in leaves(command_for(None)) if not printed.get(name)}
    assert unpinned == set(EXEMPT), "Run each command in `tour`, or say in EXEMPT why not."
    compare({f"json {name} {path}" for name, found in printed.items() for path in found}, ("json",))
