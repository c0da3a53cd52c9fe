"""Which version of the code is running."""

import shutil
import subprocess
from pathlib import Path


def commit(folder: Path) -> str | None:
    """Gives the hash of the commit that is checked out, or None outside a repository."""
    return _git(folder, "rev-parse", "HEAD") or None


def has_edits(folder: Path, *paths: str) -> bool:
    return bool(_git(folder, "status", "--porcelain", "--", *paths))


def _git(folder: Path, *arguments: str) -> str:
    """Gives what a git command prints, or nothing if it fails or git is not installed."""
    if shutil.which("git") is None:
        return ""
    # `status` would otherwise lock the index to refresh it, and leave the lock if it was killed.
    command = ["git", "--no-optional-locks", *arguments]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace"
    )
    return done.stdout.strip() if done.returncode == 0 else ""
