"""A function on a `Memory` as a tool: its name, docstring and signature are the whole declaration."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from camayoc._agents.tools.replies import Reply, bounded, reword
from camayoc._base.errors import CamayocError, UnreachableError, UsageError
from camayoc._memory import Memory


class Tool:
    def __init__(self, function: Callable[..., Reply], *, writes: bool = False, note: str = "") -> None:
        self.name = function.__name__
        self.description = inspect.cleandoc(function.__doc__ or "")
        self.writes = writes
        self.note = note
        self.function = function

    @cached_property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of the arguments."""
        schema = self._model.model_json_schema(schema_generator=_PlainSchema)
        del schema["title"]
        if "provenance" in schema["properties"]:
            # The model lets it be missing only so that the gate refuses it, and explains the tags.
            schema["required"].append("provenance")
        return schema

    def call(self, memory: Memory, arguments: Mapping[str, Any]) -> Reply:
        """The bounded reply. An error keeps its class, and is worded in this tool's argument names."""
        with self._reworded():
            return bounded(self.function(memory, **self._checked(arguments)))

    @contextmanager
    def _reworded(self) -> Iterator[None]:
        try:
            yield
        except CamayocError as error:
            reword(error, self._model.model_fields.keys())
            raise
        except OSError as error:
            raise UnreachableError(f"{error.filename or 'Failed'}: {error.strerror or error}.") from None

    @cached_property
    def _model(self) -> type[BaseModel]:
        _, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    def _checked(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        fields = self._model.model_fields
        given = {k: v for k, v in arguments.items() if k not in fields or not _is_left_out(v, fields[k])}
        try:
            return dict(self._model.model_validate(given))
        except ValidationError as error:
            problems = {
                p["loc"][:1]: _problem(p["type"], p["loc"], p["msg"]) for p in reversed(error.errors())
            }
            said = " ".join(reversed(problems.values()))
            raise UsageError(f"`{self.name}` takes {', '.join(fields) or 'no arguments'}. {said}") from None


def _is_left_out(value: object, field: FieldInfo) -> bool:
    """Some models send null or "" for what they mean to leave out."""
    return not field.is_required() and value in (None, "")


def _problem(kind: str, place: tuple[int | str, ...], message: str) -> str:
    name = str(place[0])[:100] if place else "arguments"
    if kind == "extra_forbidden":
        return f"Remove {name!r}: there is no such argument."
    message = message.replace("Value error, it", "It")
    return f"Give `{name}`." if kind == "missing" else f"Mend `{name}`. {message}."


class _PlainSchema(GenerateJsonSchema):
    """No titles and no nulls: every word of a schema takes room in the agent's context."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        if schema.get("default") in (None, ()):
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)
