"""What an agent may ask of memory, whichever protocol carries it: JSON arguments in, a bounded reply out."""

from camayoc._agents.tools.catalog import TOOLS
from camayoc._agents.tools.handles import Handles
from camayoc._agents.tools.replies import Reply, failure
from camayoc._agents.tools.tool import Tool

__all__ = ["TOOLS", "Handles", "Reply", "Tool", "failure"]
