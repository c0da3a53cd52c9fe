"""Whatever can take a side in one game."""

import random

from noughts.core.clock import Clock
from noughts.core.games import Position


class ForfeitError(Exception):
    """The player loses the game. The message says what it did, as in "ran out of time"."""


class Player:
    """Only `choose` is needed. The other methods are for programs that run outside."""

    def choose(self, position: Position, clock: Clock | None) -> str:
        raise NotImplementedError

    def obey(self, position: Position, move: str, clock: Clock | None) -> None:
        """The opening makes this move for the player."""

    def observe(self, move: str) -> None:
        """The opponent made this move."""

    def time_allowed_for_free(self) -> float:
        """Seconds of the coming turn that are not taken from the bank."""
        return 0.0

    def standard_error(self) -> str:
        return ""

    def close(self) -> None:
        """The game is over."""


class RandomPlayer(Player):
    def __init__(self, seed: int) -> None:
        self._luck = random.Random(seed)

    def choose(self, position: Position, clock: Clock | None) -> str:
        return self._luck.choice(position.legal)
