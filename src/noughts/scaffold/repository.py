"""A project's git repository."""

import os
import shutil
import subprocess
from pathlib import Path

from noughts.support.errors import NoughtsError

# The latest commit with one of these subjects holds Noughts' own files as Noughts wrote them.
FIRST_COMMIT = "Start a Noughts project"
UPGRADE_COMMIT = "Upgrade Noughts' own files"
_IDENTITY = {"user.name": "Noughts", "user.email": "noughts@localhost"}


class Repository:
    def __init__(self, folder: Path) -> None:
        if shutil.which("git") is None:
            raise NoughtsError("DVC needs git, which is not installed.")
        self.folder = folder
        self._options: list[str] = []
        unset = [key for key in _IDENTITY if not self.git("config", key, check=False)]
        for key in unset:
            self._options += ["-c", f"{key}={_IDENTITY[key]}"]
        # A merge must not take a user's file to have moved along with ours.
        self._options += ["-c", "merge.renames=false"]

    def git(self, *words: str, check: bool = True, **variables: str) -> str:
        # Inside a git hook, these variables would point at another repository.
        elsewhere = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
        environment = {k: v for k, v in os.environ.items() if k not in elsewhere} | variables
        command = ["git", *self._options, *words]
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if check and done.returncode:
            raise NoughtsError(f"git failed, so nothing was changed: {done.stderr.strip()}")
        return done.stdout.strip()
