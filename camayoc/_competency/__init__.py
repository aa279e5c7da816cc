"""The questions that the memory must be able to answer, and the stored queries that answer them."""

from camayoc._competency.asking import Listed, ask, stored_query
from camayoc._competency.competency import Report, competency, map_question

__all__ = ["Listed", "Report", "ask", "competency", "map_question", "stored_query"]
