"""Work items: importing a tracker, and judging what is blocked and what is due for review."""
