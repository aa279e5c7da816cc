"""Facts that check whether they are still true."""
