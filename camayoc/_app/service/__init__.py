"""The long-running process: its scheduler, its shutdown, and its place in the user's service manager."""
