"""Memory for AI coding agents that can be trusted. Start with `Memory`."""

from typing import TYPE_CHECKING

from camayoc._base.errors import (
    BusyError,
    CamayocError,
    ForbiddenError,
    LimitError,
    NotFoundError,
    RateLimitError,
    RefusedError,
    UnreachableError,
    UnreadableError,
    UsageError,
)

if TYPE_CHECKING:
    from camayoc import types as types
    from camayoc._knowledge.jev.jev import Jev
    from camayoc._memory import Memory
    from camayoc._model.packs import generate_keypair, verify_pack, verify_record

__version__ = "0.2.0"
__all__ = [
    "BusyError",
    "CamayocError",
    "ForbiddenError",
    "Jev",
    "LimitError",
    "Memory",
    "NotFoundError",
    "RateLimitError",
    "RefusedError",
    "UnreachableError",
    "UnreadableError",
    "UsageError",
    "generate_keypair",
    "verify_pack",
    "verify_record",
]

_LAZY = {
    "Jev": "camayoc._knowledge.jev.jev",
    "Memory": "camayoc._memory",
    **dict.fromkeys(("generate_keypair", "verify_pack", "verify_record"), "camayoc._model.packs"),
}


def __dir__() -> list[str]:
    return sorted({*__all__, "types", *(name for name in globals() if name.startswith("__"))})


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Load the rest on first use: the query worker and `--help` import this package too."""
        from importlib import import_module

        if name == "types":
            return import_module("camayoc.types")
        if name not in _LAZY:
            raise AttributeError(f"module 'camayoc' has no attribute {name!r}")
        return getattr(import_module(_LAZY[name]), name)
