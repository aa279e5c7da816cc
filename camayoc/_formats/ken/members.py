"""JSON that nothing has vouched for."""

from typing import Any, TypeVar

from camayoc._base.errors import UnreadableError

T = TypeVar("T")

_KINDS = {str: "text", int: "a whole number", list: "a list", dict: "an object"}


class Members:
    """A JSON object. Asking for a member that is missing, or of another type, raises an error naming it."""

    def __init__(self, value: object, path: str = "") -> None:
        if not isinstance(value, dict):
            raise UnreadableError(f"`{path}` is not an object." if path else "It is not a JSON object.")
        self.raw: dict[str, Any] = value
        self._prefix = f"{path}." if path else ""

    def get(self, name: str, kind: type[T]) -> T:
        value = self.raw.get(name)
        if type(value) is not kind:
            raise self.invalid(name, "missing" if value is None else f"not {_KINDS[kind]}")
        return value

    def any(self, name: str) -> Any:
        if name not in self.raw:
            raise self.invalid(name, "missing")
        return self.raw[name]

    def text(self, name: str) -> str:
        return self.get(name, str)

    def path(self, name: str) -> str:
        if "\0" in (path := self.text(name)) or not path:
            raise self.invalid(name, "not a path")
        return path

    def optional(self, name: str) -> str | None:
        return None if self.raw.get(name) is None else self.text(name)

    def texts(self, name: str) -> list[str]:
        values = self.get(name, list)
        if not all(isinstance(value, str) for value in values):
            raise self.invalid(name, "not a list of texts")
        return values

    def child(self, name: str) -> "Members":
        return Members(self.get(name, dict), self._prefix + name)

    def children(self, name: str) -> list["Members"]:
        return [Members(value, f"{self._prefix}{name}[{n}]") for n, value in enumerate(self.get(name, list))]

    def invalid(self, name: str, fault: str = "of no known kind") -> UnreadableError:
        return UnreadableError(f"`{self._prefix}{name}` is {fault}.")
