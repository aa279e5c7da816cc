"""The team's own classes and shapes."""

from camayoc._shapes.shapes import Changed, Listed, Shapes

__all__ = ["Changed", "Listed", "Shapes"]
