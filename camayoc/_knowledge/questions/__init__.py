"""The questions that the memory must be able to answer, and the stored queries that answer them."""
