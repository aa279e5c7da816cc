"""What was decided, and whether it settles a proposal."""
