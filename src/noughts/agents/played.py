"""The games that an agent really played, in a solved game.

An agent with a memory may answer one position in two ways, so a table can't hold it. Its games
can: they are kept as a finite-state machine, with a turn for each state of the agent's memory and
each position that it met in that state. An agent with no memory stays in the state `START`.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

START = 0
"""The agent's state as a game begins."""
UNPLAYED = -1
"""The state after a move from which no game went on. The agent's table then stands in for it."""


@dataclass(frozen=True)
class Fault:
    """What an agent did in place of moving."""

    board: str
    message: str
    """Such as "agent.py, line 3: ZeroDivisionError: division by zero"."""
    code: str = ""
    """The line of the user's that failed, if there is one."""
    hung: bool = False
    moves: tuple[str, ...] | None = None
    """The game so far, if it failed in one."""

    def __str__(self) -> str:
        return f"failed on the board {self.board}: {self.message}"


class Turn(NamedTuple):
    probabilities: list[float]
    """For each action. They are all 0 where the agent forfeits."""
    next_states: list[int]
    """The agent's state after each action."""
    was_asked: bool = True
    """False if its time had run out before this turn."""


Played = dict[tuple[int, int], Turn]
"""The turns, by the agent's state and the position's row in the tree."""


def to_arrays(played: Played) -> dict[str, NDArray[Any]]:
    turns = played.values()
    return {
        "turn_keys": np.array(list(played)),
        "turn_probabilities": np.array([turn.probabilities for turn in turns]),
        "turn_next_states": np.array([turn.next_states for turn in turns]),
        "turn_was_asked": np.array([turn.was_asked for turn in turns]),
    }


def from_arrays(arrays: dict[str, NDArray[Any]]) -> Played | None:
    """Reads the turns back, or returns None if the arrays are those of a plain table."""
    if "turn_keys" not in arrays:
        return None
    columns = [arrays[f"turn_{field}"].tolist() for field in Turn._fields]
    keys = [(state, row) for state, row in arrays["turn_keys"].tolist()]
    return dict(zip(keys, map(Turn, *columns), strict=True))
