"""The commands for making a store, proving its gate, and saying how it stands."""

import sys
from collections import Counter
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.options import Json, StoreDir, open_memory
from camayoc._base.errors import CamayocError, UnreachableError
from camayoc._memory import Memory
from camayoc._store import location
from camayoc._store.backends import url_in_settings
from camayoc._store.status import FollowingStatus, Plane, Status, unreachable
from camayoc._store.synced import SYNC_WAITS

if TYPE_CHECKING:
    from camayoc._agents.setup import Installed
    from camayoc._governance.proof.prove import Proof
    from camayoc._governance.sharing.sync import Synced
    from camayoc._knowledge.decisions.discovery import Discovered

commands = Commands("Set up")

Verbose = Annotated[bool, typer.Option("--verbose", help="Print a line for every probe.")]

_EXIT = {"proven": 0, "accepted": 2, "no_verdict": 3}
_READY = "camayoc: governed memory ready. Query first; record at the moment; tag honestly."
_NEXT = """
Next:
  camayoc decide "PostgreSQL for the job queue" --over Redis --provenance declared
  camayoc settled "put the job queue in Redis"
  camayoc import adr docs/decisions"""
_MOST_NAMED = 3


class Agent(StrEnum):
    claude = "claude"
    codex = "codex"
    gemini = "gemini"
    copilot = "copilot"
    cursor = "cursor"


@commands.command(
    "bootstrap",
    page="guide/agents.md",
)
def bootstrap(
    agent: Annotated[
        list[Agent] | None,
        typer.Option(
            case_sensitive=False,
            metavar="HOST",
            help="Add the skill and MCP entry for claude, codex, gemini, copilot or cursor.",
        ),
    ] = None,
    with_hooks: Annotated[bool, typer.Option("--with-hooks", help="Add each --agent's hooks too.")] = False,
    claude_hooks: Annotated[
        bool, typer.Option("--with-claude-hooks", help="Add the hooks to .claude/settings.json.")
    ] = False,
    no_follow: Annotated[
        bool, typer.Option("--no-follow", help="Do not look for ADRs and instruction files.")
    ] = False,
    verbose: Verbose = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Make a store here, prove its gate, and follow the project's ADRs and rules. Safe to run again.

    In a repository it ends with a report: what is followed, what is broken, and what was dropped.

    Exits 0 if proven, 1 if it could not be set up, 2 if a bad record was accepted, 3 with no verdict.

    Example: camayoc bootstrap --agent claude --with-hooks
    """
    from camayoc._app.cli import overview
    from camayoc._app.cli.embedding import embed

    agents = [each.value for each in agent or ()]
    if with_hooks and not agents:
        raise UnreachableError("--with-hooks needs a host. Give --agent too, as in --agent claude.")
    hooks = ["claude"] * claude_hooks + agents * with_hooks
    memory = _set_up(store, create=True)
    if not as_json:
        _loaded(memory)
    proof = _prove(memory.prove, verbose, as_json)
    connected: dict[str, list[Installed]] = {"installed": []} if agent or hooks else {}
    if proof["verdict"] != "proven":
        if as_json:
            output.print_json({**proof, **connected, "following": None, "synced": None, "report": None})
        raise typer.Exit(_EXIT[proof["verdict"]])
    if connected:
        connected["installed"] = _connect(memory, agents, hooks, as_json)
    found = None if no_follow else _follow(memory)
    following = found or memory.status()["following"]
    team = _join_team(memory, as_json)
    follows = bool(following and (following["files"] or following["problems"]))
    project = memory._store.project
    report = overview.gather(memory) if follows or overview.has_history(project) else None
    if as_json:
        output.print_json({**proof, **connected, "following": following, "synced": team, "report": report})
    elif report:
        output.say(f"{_READY}\n")
        _following(following, found)
        overview.show(report, project, follows=follows)
    # Indexing takes the longest, so the report can be read meanwhile.
    sys.stdout.flush()
    if (failure := embed(memory, retry=True)) and not as_json:
        output.say(f"model: unavailable, so only words will be compared. {failure}")
    if not (as_json or report):
        output.say(f"{_READY}\n{_NEXT}")


@commands.command("init", calls="Memory.init()")
def init(store: StoreDir = None, as_json: Json = False) -> None:
    """Make a store here, or bring its core shapes up to date.

    Example: camayoc init --store ~/memory
    """
    memory = _set_up(store, create=True)
    output.show(memory.status(), as_json, lambda _: _loaded(memory))


@commands.command(
    "prove",
    calls="prove(), Memory.prove_server()",
    page="reference/gate.md#the-proof",
)
def prove(
    server: Annotated[str | None, typer.Option(metavar="URL", help="Prove this server's gate.")] = None,
    token: Annotated[
        str | None, typer.Option(help="An agent's or owner's token for it. By default, CAMAYOC_TOKEN.")
    ] = None,
    verbose: Verbose = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Send bad records for real, and check that each is refused for its own rule.

    The exit statuses are those of bootstrap.

    Example: camayoc prove --verbose
    """
    if server is not None:
        proof = _prove(lambda: Memory.prove_server(server, token=token), verbose, as_json)
    elif token is None:
        proof = _prove(_set_up(store, create=False).prove, verbose, as_json)
    else:
        raise UnreachableError("--token is for a server. Give --server URL too.")
    if as_json:
        output.print_json(proof)
    raise typer.Exit(_EXIT[proof["verdict"]])


@commands.command("status", calls="status()")
def status(store: StoreDir = None, as_json: Json = False) -> None:
    """Say whether memory is active, unproven or unreachable.

    Example: camayoc status --json
    """
    try:
        found = open_memory(store).status()
    except UnreachableError as error:
        found = unreachable(str(location.find(store)), error.message)
        output.print_json({**error.as_json(), **found}) if as_json else _status(found)
        raise typer.Exit(1) from None
    output.show(found, as_json, _status)


@commands.command("planes", calls="planes()")
def planes(store: StoreDir = None, as_json: Json = False) -> None:
    """Show the planes, the tags that lead to each, and how many records they hold.

    Example: camayoc planes
    """
    output.show(open_memory(store).planes(), as_json, _planes)


def _set_up(store: str | None, *, create: bool) -> Memory:
    """Any failure here exits 1: for these commands, 2 and 3 are verdicts on the gate."""
    try:
        if create and sys.stdin.isatty():
            _ask_before_joining(location.find(store))
        return open_memory(store, create=create)
    except CamayocError as error:
        raise UnreachableError(error.message, error.violations) from None


def _ask_before_joining(store: Path) -> None:
    from camayoc._store.joining import has_leave

    location.refuse_links(store)
    if (url := url_in_settings(store)) and not has_leave(store, url):
        output.warn(f"This repository's settings keep your records in the PostgreSQL database {url!r}.")
        if not typer.confirm("Join it?", err=True):
            raise UnreachableError(
                f"Not joined. To keep them here, remove [ledger] from {location.SETTINGS}."
            )


def _loaded(memory: Memory) -> None:
    output.say(f"store: {memory.path}\nontology: loaded (core.ttl)\nshapes: loaded (camayoc-core)")


def _prove(send: "Callable[[], Proof]", verbose: bool, as_json: bool) -> "Proof":
    with output.working("Proving the gate"):
        proof = send()
    if not as_json:
        _verdict(proof, verbose)
    return proof


def _connect(memory: Memory, agents: list[str], hooks: list[str], as_json: bool) -> "list[Installed]":
    from camayoc._agents.setup import set_up

    installed = set_up(memory.path, agents=agents, hooks=hooks)
    for each in () if as_json else installed:
        output.say(f"{each['what']}: {each['status']} ({each['file']})")
    return installed


def _follow(memory: Memory) -> "Discovered | None":
    """The store is sound whatever goes wrong here, so a failure is only a warning."""
    try:
        with output.working("Looking for ADRs and instruction files"):
            return memory.follow()
    except CamayocError as error:
        output.warn(f"warning: Nothing new is followed. {error.message}")
        return None


def _join_team(memory: Memory, as_json: bool) -> "Synced | None":
    """A new clone gets the team's memory. Later changes wait, since a branch can change who is listed."""
    from camayoc._app.cli.sharing import show_synced

    if not ((team := memory.status()["sync"]) and team["waiting"]):
        return None
    if team["state"] is None:
        try:
            with output.working("Loading the team's memory"):
                synced = memory.packs._load()
        except CamayocError as error:
            output.warn(f"warning: {error.message}")
        else:
            if not as_json:
                output.say("team: loaded from shared/, as `camayoc sync` does after each pull")
                show_synced(synced)
            return synced
    if not as_json:
        output.say(f"team: {SYNC_WAITS}")
    return None


def _following(following: FollowingStatus | None, found: "Discovered | None") -> None:
    if following and (following["files"] or following["problems"]):
        output.say(f"following: {_counts(following)}")
        places = [("ADRs in", found["adr_folders"]), ("rules in", found["rule_files"])] if found else []
        output.fields([*((label, _some(names)) for label, names in places), *_problems(following)])
    elif found:
        output.say("following: nothing, since no ADRs or instruction files were found.")
        output.say("  `camayoc import adr DIR` follows a folder, and `camayoc decide --as-adr` starts one.")


def _counts(following: FollowingStatus) -> str:
    adrs, rules = output.count(following["adrs"], "ADR"), output.count(following["rules"], "rule")
    return f"{adrs} and {rules}, from {output.count(following['files'], 'file')}"


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(map(output.one_line, names[:_MOST_NAMED])) + f" and {more:,} more" * (more > 0)


def _problems(following: FollowingStatus) -> list[tuple[str, str]]:
    lines = [output.one_line(f"{each['source']}: {each['reason']}") for each in following["problems"][:1]]
    if (more := len(following["problems"]) - 1) > 0:
        lines.append(f"and {more:,} more, which `camayoc status --json` lists")
    return [("problems", "\n".join(lines))]


def _verdict(proof: "Proof", verbose: bool) -> None:
    causes = Counter(probe["detail"] for probe in proof["probes"] if probe["outcome"] == "no_verdict")
    for probe in proof["probes"]:
        if probe["outcome"] == "accepted":
            output.say(f"gate: BROKEN — {probe['name']} was accepted. {probe['detail']}")
        elif probe["outcome"] == "no_verdict":
            # One cause, such as a dead port, can stop every probe.
            if alike := 1 if verbose else causes.pop(probe["detail"], 0):
                more = f" and {alike - 1} more" * (alike > 1)
                output.say(f"gate: NO VERDICT — {probe['name']}{more}: {probe['detail']}")
        elif probe["outcome"] == "skipped":
            output.say(f"gate: not probed — {probe['name']}: {probe['detail']}")
        elif verbose or (probe["headline"] and proof["verdict"] == "proven"):
            output.say(f"gate: PROVEN — {probe['name']} refused, as it must be.")
    if proof["verdict"] == "proven":
        refused = sum(probe["outcome"] == "refused" for probe in proof["probes"])
        output.say(
            f"gate: PROVEN — all {refused} probes refused and their valid twins admitted; pySHACL agrees."
        )
    else:
        output.say("camayoc: the gate is NOT proven. Do not trust this memory until it is.")


def _status(found: Status) -> None:
    output.say(f"camayoc: {found['state'].upper()}. {found['message']}")
    said = [("store", found["store"]), ("records", found["records"]), ("to review", found["to_review"])]
    if following := found["following"]:
        said += [("following", _counts(following) if following["files"] else None), *_problems(following)]
    if (team := found["sync"]) and team["state"]:
        private = team["private_rulings"]
        said += [("shared state", team["state"][:16]), ("private rulings", private or None)]
    output.fields(said)


def _planes(listed: list[Plane]) -> None:
    rows = [(p["name"], ", ".join(p["tags"]), p["graph"] or "default", f"{p['records']:,}") for p in listed]
    output.table(["plane", "tags", "graph", "records"], rows)
