"""The list of games. It imports none of them."""

from typing import Literal, NamedTuple

GameName = Literal["tictactoe", "ultimate", "ultimate-count"]


class Registration(NamedTuple):
    package: str
    """It has a `position` module with `GAME`, and a `state` module with `State`."""
    solved: bool
    """Small enough to list every position, which makes grades and tournaments exact."""


GAMES: dict[GameName, Registration] = {
    "tictactoe": Registration("noughts.games.tictactoe", solved=True),
    "ultimate": Registration("noughts.games.ultimate", solved=False),
    "ultimate-count": Registration("noughts.games.ultimate", solved=False),
}
SOLVED = tuple(name for name in GAMES if GAMES[name].solved)


def rule_sets(game: GameName) -> tuple[GameName, ...]:
    """The games that are played on the same board as this one, itself included."""
    return tuple(name for name in GAMES if GAMES[name].package == GAMES[game].package)
