"""Importing a ken (jishuken) store. Only its JSON and settings are read: no source, and no script."""
