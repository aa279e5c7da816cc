"""Reading a folder of architecture decision records (ADRs), whatever template they follow."""

from camayoc._formats.adr.folder import Adr, Collection, read_folder

__all__ = ["Adr", "Collection", "read_folder"]
