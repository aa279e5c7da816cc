"""The library as a type checker, an editor and `help` see it."""

import inspect
import subprocess
import sys
import typing
from functools import cached_property

import pytest

import camayoc
from camayoc import types

EXPORTED = {name: getattr(types, name) for name in types.__all__}
PARTS = ("Decisions", "Deployments", "Facts", "Notes", "Packs", "Results", "Shapes", "Tokens", "Work")
MEMBERS = {
    f"{holder.__name__}.{name}": getattr(holder, name)
    for holder in (camayoc.Memory, camayoc.Jev, *(EXPORTED[name] for name in PARTS))
    for name in dir(holder)
    if not name.startswith("_")
}
PROPERTIES = {
    name: value.fget if isinstance(value, property) else value.func
    for name, value in MEMBERS.items()
    if isinstance(value, property | cached_property)
}
FUNCTIONS = {name: value for name in camayoc.__all__ if inspect.isfunction(value := getattr(camayoc, name))}
PUBLIC = FUNCTIONS | MEMBERS | PROPERTIES


def classes_in(hint):
    """The classes that a hint names, with those of their members."""
    if inspect.isclass(hint):
        yield hint
    below = typing.get_type_hints(hint).values() if typing.is_typeddict(hint) else typing.get_args(hint)
    for each in below:
        yield from classes_in(each)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_call_has_hints_that_resolve_and_a_docstring(name):
    called = PUBLIC[name]
    hints = typing.get_type_hints(called)
    assert set(hints) == {*inspect.signature(called).parameters, "return"} - {"self"}
    assert called.__doc__
    if hints["return"] is not type(None) and name not in PROPERTIES:
        assert "return" in called.__doc__.lower(), "Say what it returns."


def test_every_type_in_a_result_is_exported_under_its_own_name():
    returned = {
        found for called in PUBLIC.values() for found in classes_in(typing.get_type_hints(called)["return"])
    }
    ours = {each for each in returned if each.__module__.startswith("camayoc")}
    assert {types.Why, types.Reading, types.Facts} <= ours
    # A term's class is renamed, so that it is not taken for `typing.Literal`.
    assert {each for each in ours if EXPORTED.get(each.__name__) is not each} == {types.RdfLiteral}


def test_a_plain_import_shows_every_export_and_loads_little():
    program = """
import sys, camayoc
assert {*camayoc.__all__, "types"} <= set(dir(camayoc))
camayoc.Memory
assert not [name for name in sys.modules if name.startswith(("camayoc.types", "camayoc._knowledge"))]
camayoc.types.Why
heavy = {"numpy", "onnxruntime", "pydantic", "pyoxigraph", "pyshacl", "rdflib", "requests", "typer"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
