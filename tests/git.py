import os
import subprocess


def git(*arguments):
    """Run git in the current folder, and return what it printed."""
    done = subprocess.run(["git", *arguments], check=True, capture_output=True)
    return os.fsdecode(done.stdout).strip()
