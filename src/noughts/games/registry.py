"""The list of games. It imports none of them."""

from typing import Literal, NamedTuple

GameName = Literal["tictactoe", "ultimate", "ultimate-count"]


class Registration(NamedTuple):
    board: str
    """The folder of this package that has its rules. Two rule sets may share one."""
    solved: bool
    """Small enough to list every position, which makes grades and tournaments exact."""


GAMES: dict[GameName, Registration] = {
    "tictactoe": Registration("tictactoe", solved=True),
    "ultimate": Registration("ultimate", solved=False),
    "ultimate-count": Registration("ultimate", solved=False),
}
SOLVED = tuple(name for name in GAMES if GAMES[name].solved)


def rule_sets(game: GameName) -> tuple[GameName, ...]:
    """The games that are played on the same board as this one, itself included."""
    return tuple(name for name in GAMES if GAMES[name].board == GAMES[game].board)
