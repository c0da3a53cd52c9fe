"""The built-in agents, and an AGENT as users write it.

That is `name`, `name:key=value,key=value`, `protocol:COMMAND` or a path.
"""

import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from noughts.games.registry import GAMES, SOLVED, GameName, rule_sets
from noughts.support.errors import NoughtsError

if TYPE_CHECKING:
    from noughts.guests.confinement.cell import Cell

Contest = Literal["codingame", "theaigames", "riddles"]
CONTESTS: tuple[Contest, ...] = get_args(Contest)
CHAMPIONS = ("champion", "champion_v1")
CHAMPION_SETTINGS = "search.json"


# The games that each built-in agent plays. The first is its default.
BUILTIN: dict[str, tuple[GameName, ...]] = {
    "random": tuple(GAMES),
    "perfect": SOLVED,
    "heuristic": ("tictactoe",),
    "heuristic_classic": ("tictactoe",),
    "mcts": tuple(sorted(GAMES, key=lambda game: game in SOLVED)),
    **dict.fromkeys(CHAMPIONS, rule_sets("ultimate")),
}


def champion_folder(game: str, name: str = "champion") -> Path:
    return Path(__file__).parent.parent / "weights" / (game + name.removeprefix("champion"))


def is_code(file: str | Path) -> bool:
    return Path(file).suffix.lower() in (".py", ".ipynb")


@dataclass(frozen=True)
class Spec:
    text: str
    name: str
    changes: dict[str, str] = field(default_factory=dict)
    contest: Contest | None = None
    command: str = ""
    file: Path | None = None
    # The rest is for a user's code.
    member: str | None = None
    """Which of the file's classes, objects or functions."""
    adapter: str | None = None
    timeout: float | None = None
    quiet: bool = False
    """Whether to drop what it prints."""
    tells_doubts: bool = True
    """False if the caller will say itself what did not load."""
    cell: "Cell | None" = None
    """Where it is confined, if it is somebody else's."""

    @classmethod
    def of_file(cls, path: str, **options: Any) -> "Spec":
        return cls(path, path, file=Path(path), **options)

    @classmethod
    def parse(cls, text: str, **options: Any) -> "Spec":
        """Reads an agent as a user writes it."""
        # The colon of a Windows drive, as in C:/bot.py, does not start the settings.
        drive = text[:2] if re.match(r"[A-Za-z]:[\\/]", text) else ""
        name, _, rest = text.removeprefix(drive).partition(":")
        name = drive + name
        for contest in CONTESTS:
            if name == contest:
                return cls(text, name, contest=contest, command=rest)
        # No agent's name has a dot or a slash.
        file = Path(name) if re.search(r"[./\\]", name) else None
        # A bare word after a file of code names something in it, as in agent.py:MyAgent.
        member = re.match(r"(\w+)([,:]|$)", rest)
        if is_code(name) and member:
            options["member"] = member[1]
            rest = rest[member.end() :]
        changes = {}
        for setting in filter(None, rest.split(",")):
            key, equals, value = (part.strip() for part in setting.partition("="))
            if not equals or key in changes:
                raise NoughtsError(
                    f"Can't read {setting!r} in {text!r}. Write each setting once, as in "
                    f"mcts:simulations=1000. An outside program starts with {', '.join(CONTESTS)}."
                )
            changes[key] = value
        if is_code(name) and "adapter" in changes:
            options["adapter"] = changes.pop("adapter")
        return cls(text, name, changes, file=file, **options)

    def words(self) -> list[str]:
        """An outside program's command line. On Windows a backslash is part of a path."""
        lexer = shlex.shlex(self.command, posix=True)
        lexer.whitespace_split = True
        lexer.commenters = ""
        if sys.platform == "win32":
            lexer.escape = ""
        try:
            words = list(lexer)
        except ValueError as error:
            raise NoughtsError(f"Can't read the command {self.command!r}: {error}.") from None
        if not words or shutil.which(words[0]) is None:
            raise NoughtsError(f"Can't run {self.command!r}: {_why_not(self.command, words)}")
        return words


def _why_not(command: str, words: list[str]) -> str:
    """Says why a command's first word is no program, and how to mend that."""
    # The first few words may be the parts of one path.
    for count in range(2, len(words) + 1):
        path = " ".join(words[:count])
        if shutil.which(path):
            return f"""a path with spaces needs quotes of its own, as in 'codingame:"{path}"'."""
    if command.startswith("~"):
        return "no shell is used, so `~` is not your home folder. Give the whole path."
    if words and shutil.which(words[0], mode=os.F_OK):
        return "that file is not executable. Put its interpreter first, or run `chmod +x` on it."
    return "no such program. Give its path, or its interpreter first. No shell is used."
