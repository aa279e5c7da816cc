"""Showing how two versions of a subject differ."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from camayoc._governance.differences import Difference


def lines(differences: "list[Difference]") -> list[str]:
    """A line for each value that goes or comes, to be set under the subject's own."""
    width = max((len(each["name"]) for each in differences), default=0)
    return [
        f"{sign} {each['name']:<{width}}  " + value["text"].replace("\n", f"\n{'':<{width + 4}}")
        for each in differences
        for sign, values in (("-", each["removed"]), ("+", each["added"]))
        for value in values
    ]
