"""Importing a ken (jishuken) store. Only its JSON and settings are read: no source, and no script."""

from camayoc._facts.ken.importing import import_ken

__all__ = ["import_ken"]
