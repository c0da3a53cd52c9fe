"""The games inside a vector environment, and the plain way to play them: one by one."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from noughts.envs.single import Observation, OnePlayer
from noughts.envs.spaces import Setup
from noughts.games.game import Position
from noughts.games.tree import Flags, Floats, Ints
from noughts.kernels.compiling import inline, kernel

# These are the planes of an observation.
OWN, THEIRS, LEGAL = range(3)

Planes = NDArray[np.float32]
"""(games, 3, squares): observations."""
Bytes = NDArray[np.uint8]


class Games(ABC):
    """Many games, each with random numbers of its own. They know nothing of Gymnasium."""

    def __init__(self, setup: Setup, count: int) -> None:
        squares = len(setup.game.moves)
        self.marks = np.zeros((count, 2, squares), np.uint8)
        """The learner's marks in each game, and the opponent's."""
        self.masks = np.zeros((count, squares), np.uint8)
        """The learner's legal actions in each game."""

    @abstractmethod
    def seed(self, game: int, seed: int) -> None:
        """Starts a game's random numbers again."""

    @abstractmethod
    def begin(self, chosen: Flags, seen: Planes) -> None:
        """Plays the chosen games anew to the learner's first turn, and observes them in `seen`."""

    @abstractmethod
    def play(self, chosen: Flags, actions: Ints, seen: Planes) -> tuple[Floats, Flags]:
        """Plays a legal action and its reply in the chosen games, and observes them in `seen`.

        It returns the rewards, and which games have ended.
        """

    def observe(self, chosen: Flags, seen: Planes) -> None:
        """Writes the chosen games' observations into their rows of `seen`."""
        _observe(self.marks, self.masks, chosen, seen)

    @abstractmethod
    def position(self, game: int) -> Position: ...

    def close(self) -> None:
        """Frees what the opponent holds."""


class GamesInTurn(Games):
    """Plays the games one by one, for an opponent that must be asked from Python."""

    def __init__(self, setup: Setup, count: int) -> None:
        super().__init__(setup, count)
        self._envs = [OnePlayer(setup) for _ in range(count)]
        self._seeds: dict[int, int] = {}

    def seed(self, game: int, seed: int) -> None:
        self._seeds[game] = seed

    def begin(self, chosen: Flags, seen: Planes) -> None:
        for game in np.flatnonzero(chosen).tolist():
            observation, _ = self._envs[game].reset(seed=self._seeds.pop(game, None))
            self._keep(game, observation)
        self.observe(chosen, seen)

    def play(self, chosen: Flags, actions: Ints, seen: Planes) -> tuple[Floats, Flags]:
        rewards = np.zeros(len(chosen))
        ended = np.zeros(len(chosen), np.bool_)
        for game in np.flatnonzero(chosen).tolist():
            observation, rewards[game], ended[game], _, _ = self._envs[game].step(actions[game])
            self._keep(game, observation)
        self.observe(chosen, seen)
        return rewards, ended

    def position(self, game: int) -> Position:
        return self._envs[game].position

    def close(self) -> None:
        for env in self._envs:
            env.close()

    def _keep(self, game: int, observation: Observation) -> None:
        planes = observation.reshape(3, -1)
        self.marks[game] = planes[:LEGAL]
        self.masks[game] = planes[LEGAL]


@kernel
def _observe(marks: Bytes, masks: Bytes, chosen: Flags, seen: Planes) -> None:
    for game in range(len(chosen)):
        if chosen[game]:
            observe_one(marks, masks, game, seen, masks.shape[1])


@inline
def observe_one(marks: Bytes, masks: Bytes, game: int, seen: Planes, squares: int) -> None:
    for plane in (OWN, THEIRS):
        for action in range(squares):
            seen[game, plane, action] = marks[game, plane, action]
    for action in range(squares):
        seen[game, LEGAL, action] = masks[game, action]
