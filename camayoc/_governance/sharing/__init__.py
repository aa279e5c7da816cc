"""Memory that travels: notes, signed packs, and sharing through git."""
