"""Records and the rules about them, as pure values and functions."""
