"""The agents that the page may ask for. A request names one, and is never parsed as a spec."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from noughts.agents.agent import Agent
from noughts.agents.history import HISTORY_FILE, History, load_history
from noughts.agents.names import Spec
from noughts.agents.store import MODEL_FILE, Stored
from noughts.experiment import lookup
from noughts.experiment.project import Project
from noughts.games.registry import GameName
from noughts.play import lessons
from noughts.play.pupil import GAME, NAME, Method, Pupil
from noughts.support.errors import NoughtsError

MAX_STEPS = 200
MAX_PRACTICE_IN_ALL = 20_000_000


class Lessons(BaseModel):
    """All that a pupil has been through, from which it is rebuilt."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    start: str | None = Field(default=None, max_length=1000)
    method: Method | None = None
    steps: tuple[Annotated[str, Field(pattern=r"^([xo][0-8]{5,9}|p[0-9]{1,9})$")], ...] = ()
    """Each is the pupil's seat and a game's moves, or `p` and a number of games of practice."""

    @property
    def earlier(self) -> "Lessons":
        """The same without the last step."""
        return self.model_copy(update={"steps": self.steps[:-1]})


class Roster:
    def __init__(self, root: Path | None, guests: Sequence[Spec]) -> None:
        """`guests` are the agents that were named on the command line."""
        self._root = root
        self.home = root or Path.cwd()
        self._guests = {spec.text: spec for spec in guests}
        self._games = {spec.text: lookup.games_of(spec, self.project) for spec in guests}
        # These are kept, because a user's code may take long to start, and practice to repeat.
        # Each takes a file's version as well, so that an agent that was rebuilt is read again.
        self._load = functools.lru_cache(16)(self._load_afresh)
        self._teach = functools.lru_cache(32)(self._teach_afresh)
        self._can_start = functools.lru_cache(1024)(self._can_start_afresh)
        self._history = functools.lru_cache(2)(lambda folder, _version: load_history(folder))

    @property
    def project(self) -> Project | None:
        """The project is read afresh, so that agents trained while the server runs appear."""
        return Project(self._root) if self._root else None

    def listings(self) -> list[lookup.Listing]:
        listings = lookup.playable(self.project)
        for name in self._others():
            # A saved pupil plays only its one game.
            games = self._games.get(name, (GAME,))
            listings.append(lookup.Listing(name, "guest", games, ready=True))
        return listings

    def agent(self, name: str, game: GameName, taught: Lessons | None = None) -> Agent:
        if name == NAME and taught and game == GAME:
            return self.pupil(taught).agent
        return self._load(name, game, self._version(name))

    def pupil(self, taught: Lessons) -> Pupil:
        practice = sum(int(step[1:]) for step in taught.steps if step[0] == "p")
        if len(taught.steps) > MAX_STEPS or practice > MAX_PRACTICE_IN_ALL:
            raise NoughtsError(
                f"A pupil takes {MAX_STEPS} lessons, with {MAX_PRACTICE_IN_ALL:,} games of "
                "practice. To go on, take the last lesson back, save the pupil, and choose the "
                "saved one under 'Your pupil starts from'."
            )
        version = self._version(taught.start) if taught.start else None
        return self._teach(taught, version)

    def starts(self) -> list[str]:
        """Names the agents that a pupil can start from."""
        names = [listing.name for listing in self.listings() if GAME in listing.games]
        return [name for name in names if self._can_start(name, self._version(name))]

    def learners(self) -> list[str]:
        """Names the agents whose snapshots were kept."""
        project = self.project
        if project is None:
            return []
        names = lookup.names(project)
        return [name for name in names if (project.model(name) / HISTORY_FILE).is_file()]

    def history(self, name: str) -> History:
        if name not in self.learners():
            raise NoughtsError("That is not one of the listed learners.")
        return self._history(Project(self.home).model(name), self._version(name))

    def _others(self) -> dict[str, Spec]:
        """Finds the guests and the saved pupils, unless another agent has the same name."""
        files = sorted(self.home.glob(f"{lessons.FOLDER}/*.npz"))
        saved = {f"{lessons.FOLDER}/{file.name}": Spec.of_file(str(file)) for file in files}
        known = lookup.names(self.project)
        return {name: spec for name, spec in (saved | self._guests).items() if name not in known}

    def _spec(self, name: str) -> Spec:
        if name in lookup.names(self.project):
            return Spec(name, name)
        others = self._others()
        if name not in others:
            raise NoughtsError(f"{name} is not one of the listed agents. Choose another.")
        return others[name]

    def _version(self, name: str) -> int | None:
        """Returns a number that changes whenever the agent's file does."""
        file = self._spec(name).file or Project(self.home).model(name) / MODEL_FILE
        return file.stat().st_mtime_ns if file.exists() else None

    def _load_afresh(self, name: str, game: GameName, version: object) -> Agent:
        return replace(lookup.load(self._spec(name), game, self.project), name=name)

    def _can_start_afresh(self, name: str, version: object) -> bool:
        file = self._spec(name).file
        try:
            # Code that merely lies in the folder of saved pupils is not run just to fill a list.
            if file and name not in self._guests and Stored.load(file).kind == "code":
                return False
            return lessons.can_start_from(self.agent(name, GAME))
        except NoughtsError:
            return False

    def _teach_afresh(self, taught: Lessons, version: object) -> Pupil:
        if not taught.steps:
            start = self._spec(taught.start) if taught.start else None
            return lessons.new_pupil(start, self.project, algorithm=taught.method)
        pupil = self._teach(taught.earlier, version)
        step = taught.steps[-1]
        kind = step[0]
        digits = step[1:]
        if kind == "p":
            return pupil.after_practice(int(digits))
        return pupil.after_game(list(digits), "x" if kind == "x" else "o")
