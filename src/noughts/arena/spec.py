"""An AGENT as users write it: `name`, `name:key=value,key=value`, `protocol:COMMAND` or a path."""

import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from noughts.core.errors import NoughtsError
from noughts.formats.contests import CONTESTS, Contest
from noughts.tictactoe.policy import Policy


@dataclass(frozen=True)
class Spec:
    text: str
    name: str
    changes: dict[str, str] = field(default_factory=dict)
    contest: Contest | None = None
    command: str = ""
    file: Path | None = None
    class_name: str | None = None
    policy: Policy | None = None
    """The table of an agent that is already in memory."""

    @classmethod
    def of_file(cls, path: str) -> "Spec":
        return cls(path, path, file=Path(path))

    @classmethod
    def parse(cls, text: str) -> "Spec":
        name, _, rest = text.partition(":")
        for contest in CONTESTS:
            if name == contest:
                return cls(text, name, contest=contest, command=rest)
        # No agent's name has a dot or a slash.
        file = Path(name) if "." in name or "/" in name else None
        if file and file.suffix.lower() == ".py":
            return cls(text, name, file=file, class_name=rest or None)
        changes = {}
        for setting in filter(None, rest.split(",")):
            key, equals, value = (part.strip() for part in setting.partition("="))
            if not equals or key in changes:
                raise NoughtsError(
                    f"Can't read {setting!r} in {text!r}. Write each setting once, as in "
                    f"mcts:simulations=1000. An outside program starts with {', '.join(CONTESTS)}."
                )
            changes[key] = value
        return cls(text, name, changes, file=file)

    def words(self) -> list[str]:
        """An outside program's command line."""
        try:
            words = shlex.split(self.command)
        except ValueError as error:
            raise NoughtsError(f"Can't read the command {self.command!r}: {error}.") from None
        if not words or shutil.which(words[0]) is None:
            raise NoughtsError(
                f"Can't run {self.command!r}: no such program. Give its path, or its interpreter "
                "first. No shell is used."
            )
        return words
