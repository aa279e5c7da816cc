"""What programs may rely on. A line of `fixtures/interface.txt` is never changed or removed, only added."""

import inspect
from functools import cached_property
from pathlib import Path

import click

import camayoc
from camayoc._cli.app import command_for
from camayoc._tools import TOOLS
from camayoc._web.app import endpoints

PINNED = Path(__file__).with_name("fixtures") / "interface.txt"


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
        elif isinstance(inspect.getattr_static(holder, member), cached_property) and name == "Memory":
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
    yield from members("Memory", memory)
    yield from members("Jev", camayoc.Jev())
    yield from members("Results", memory.query("SELECT * {}"))


def commands(name, command):
    yield f"command {name}"
    for parameter in command.params:
        spelt = parameter.opts[0] if isinstance(parameter, click.Option) else parameter.name.upper()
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


def interface(memory):
    return {*python(memory), *commands("camayoc", command_for(None)), *tools(), *routes(memory)}


def test_the_public_names_are_those_pinned(memory):
    now, pinned = interface(memory), set(PINNED.read_text().splitlines())
    assert sorted(pinned - now) == [], "A released name was removed or changed."
    assert sorted(now - pinned) == [], f"Make these private, or add them to {PINNED.name}."
