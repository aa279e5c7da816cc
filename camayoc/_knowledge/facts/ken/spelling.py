"""The parts of a ken binding, as they are typed here."""

import shlex

from camayoc._formats.ken.members import Members
from camayoc._knowledge.facts.sources.spelling import spell


def locator_of(binding: Members) -> str:
    locator = binding.child("locator")
    match locator.text("loc"):
        case "whole":
            return ""
        case "heading":
            return "#" + locator.text("heading")
        case "quote":
            return f'?q="{locator.text("needle")}"'
        case "linerange":
            start, end = locator.get("start", int), locator.get("end", int)
            return f"#L{start}" if start == end else f"#L{start}-{end}"
        case "treesitter":
            return "#ts:" + ":".join(filter(None, (locator.optional("lang"), locator.text("query"))))
    raise locator.invalid("loc")


def predicate_of(binding: Members) -> str:
    return _predicate(binding.child("predicate")) if "predicate" in binding.raw else "exists"


def root_of(source: Members) -> str:
    root = source.any("root")
    return str(root) if root in ("project", "store") else source.child("root").text("named")


def hint_of(binding: Members) -> str:
    """A hint is only text, so it keeps ken's names for roots."""
    source = binding.child("source")
    match source.text("kind"):
        case "file":
            root, name = root_of(source), source.text("path")
        case "handler":
            root, name = source.child("handler").text("scheme"), source.text("reference")
        case "command":
            return f"$ {shlex.join(source.texts('argv'))}"
        case "generator":
            return f"gen {source.text('name')}"
        case _:
            raise source.invalid("kind")
    rev = source.optional("rev")
    # ken takes a URL for a path.
    place = name if "://" in name else spell(None if root == "project" else root, name, None)
    return place + locator_of(binding) + (f" @ {rev}" if rev else "")


def _predicate(predicate: Members) -> str:
    match name := predicate.text("pred"):
        case "exists":
            return name
        case "equals" | "contains":
            literal = predicate.optional("literal")
            return name if literal is None else f"{name}:{literal}"
        case "matches":
            return f"matches:{predicate.text('regex')}"
        case "numeric":
            return f"num:{predicate.text('op')}:{str(predicate.any('value')).removesuffix('.0')}"
        case "jsonpointer":
            pointer = predicate.text("pointer").replace(":", "~2")
            return f"ptr:{pointer}:{_predicate(predicate.child('then'))}"
    raise predicate.invalid("pred")
