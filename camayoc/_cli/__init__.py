"""The command line. Each command parses its arguments, makes one call on `Memory` and formats the result."""

from camayoc._cli.app import main

__all__ = ["main"]
