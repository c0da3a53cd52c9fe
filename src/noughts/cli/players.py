"""The players of `match` and `tournament`: their names, and what stands behind each name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from noughts.agents.agent import Agent
from noughts.agents.builds import Build, is_a_file
from noughts.agents.names import BUILTIN, Spec
from noughts.agents.store import MODEL_FILE
from noughts.experiment.lookup import load
from noughts.experiment.project import Project
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError
from noughts.support.files import digest

# An agent's settings come after a colon, so an equals sign before any colon or slash ends a name.
_NAMED = re.compile(r"(?P<name>[^=:/\\]+)=(?P<agent>.+)", re.DOTALL)


@dataclass(frozen=True)
class Player:
    """An agent as the command line gives it, and the name under which it plays."""

    name: str
    spec: Spec

    @classmethod
    def parse(cls, text: str, adapter: str | None, timeout: float | None) -> "Player":
        """Reads `AGENT` or `NAME=AGENT`."""
        named = _NAMED.fullmatch(text)
        # A file may be called `rate=0.1.py`.
        if named is None or is_a_file(text.partition(":")[0]):
            return cls(text, Spec.parse(text, adapter=adapter, timeout=timeout))
        return cls(named["name"], Spec.parse(named["agent"], adapter=adapter, timeout=timeout))

    def load(self, game: GameName, project: Project | None) -> Agent:
        return replace(load(self.spec, game, project), name=self.name)

    def build(self, project: Project | None) -> Build:
        """Hashes the player's code and settings. Moving or renaming its file changes nothing."""
        spec = self.spec
        if spec.contest:
            return Build.of_command(spec.contest, spec.words())
        source = spec.file
        if project and not source and spec.name not in BUILTIN:
            source = project.model(spec.name)
        if source and source.is_dir():
            source = source / MODEL_FILE
        code = digest(source) if source else spec.name
        return Build.of([code, spec.member or "", repr(sorted(spec.changes.items()))])


def builds_of(players: Sequence[Player], project: Project | None) -> dict[str, Build]:
    return {player.name: player.build(project) for player in players}


def make_log_folder(folder: Path | None, players: Sequence[Player]) -> None:
    """Gets the folder of `--stderr` ready, if one is given."""
    if folder is None:
        return
    if not any(player.spec.contest for player in players):
        raise NoughtsError(
            "--stderr keeps what outside programs write, and no player is one. "
            "A Python file prints to the terminal."
        )
    folder.mkdir(parents=True, exist_ok=True)
