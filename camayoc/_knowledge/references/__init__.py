"""What decisions and instruction files name, and the repository does not have."""
