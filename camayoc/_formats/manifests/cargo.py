"""Cargo.toml."""

from camayoc._formats.manifests import Declared
from camayoc._formats.manifests.document import from_toml

_TABLES = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies")


def cargo_toml(text: str) -> Declared:
    root = from_toml(text)
    holders = [root, root.at("workspace"), *(target for _, target in root.at("target").members())]
    members = (member for holder in holders for table in _TABLES for member in holder.at(table).members())
    renamed = ((key, node, node.at("package")) for key, node in members)
    return root.at("package", "name").text, [
        (package.text, package.line) if package.text else (key, node.line) for key, node, package in renamed
    ]
