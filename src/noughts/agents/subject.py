"""`Subject`: an agent that can only be asked, and may remember, draw lots, fail or hang."""

from collections.abc import Generator, Hashable, Sequence
from typing import NamedTuple, Protocol

from noughts.agents.played import Fault
from noughts.games.game import Position

# Chances that differ by less than this are the same, but for rounding.
SAME = 1e-6
# An agent that has hung this often is asked no more.
MAX_HANGS = 30

Chances = dict[str, float]
"""The chance of each move that has any."""
Past = tuple[Hashable, ...]
"""All that has changed an agent's memory since the game began. It names a state of that memory."""


class Answer(NamedTuple):
    chances: Chances
    """Empty if it failed."""
    unmasked: list[float] | None = None
    """A weight for each action, if it gave those and not just a move."""
    fault: Fault | None = None


class Reply(NamedTuple):
    """The answers to one request."""

    answers: list[Answer]
    counts: list[int]
    """How often it gave each answer."""
    seconds: float
    drew: bool = False
    """Whether it used a generator of random numbers."""
    changed: bool = True
    """Whether its memory may have changed."""


class Subject(Protocol):
    @property
    def has_time(self) -> bool:
        """Whether it may still be asked."""

    @property
    def share_of_time_used(self) -> float:
        """From 0 to 1. Time that was lost in hangs is left out."""

    def ask(
        self, past: Past, position: Position, times: int, *, isolate: bool
    ) -> tuple[Reply, Past] | None:
        """Asks up to that many times, each time in the state that `past` names.

        It gives the state after the answers too, or None if chance keeps it from reaching that
        state again. With `isolate`, every answer is taken to change the agent's memory.
        """

    def ask_each(self, positions: Sequence[Position]) -> Generator[Reply, None, None]:
        """Asks one fresh copy about each position in turn. Each reply answers the next few."""


def agree(one: Chances, other: Chances) -> bool:
    if one == other:
        return True
    return all(abs(one.get(move, 0) - other.get(move, 0)) <= SAME for move in one.keys() | other)
