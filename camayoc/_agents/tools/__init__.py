"""What an agent may ask of memory, whichever protocol carries it: JSON arguments in, a bounded reply out."""

from camayoc._agents.tools import asking, recording
from camayoc._agents.tools.handles import Handles
from camayoc._agents.tools.replies import Reply, failure
from camayoc._agents.tools.tool import Tool

__all__ = ["TOOLS", "Handles", "Reply", "Tool", "failure"]

TOOLS = {
    tool.name: tool
    for tool in (
        Tool(asking.settled),
        Tool(recording.decide, writes=True),
        Tool(recording.add, writes=True),
        Tool(asking.recall),
        Tool(asking.search),
        Tool(asking.why),
        Tool(asking.conflicts),
        Tool(recording.remember, writes=True),
        Tool(asking.ask),
        Tool(asking.query),
        Tool(recording.write, writes=True),
    )
}
