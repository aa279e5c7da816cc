"""Other people's files, read into plain values with no store."""
