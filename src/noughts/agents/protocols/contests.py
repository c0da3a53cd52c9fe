"""The contests whose protocols Noughts speaks."""

from collections.abc import Sequence
from dataclasses import dataclass

from noughts.agents.clock import TimeControl
from noughts.agents.names import Contest, Spec
from noughts.games.registry import GAMES, GameName, rule_sets
from noughts.support.errors import NoughtsError


@dataclass(frozen=True)
class ContestRules:
    game: GameName
    control: TimeControl


RULES: dict[Contest, ContestRules] = {
    "codingame": ContestRules("ultimate-count", TimeControl(per_move=0.1)),
    "theaigames": ContestRules("ultimate", TimeControl(per_move=0.5, bank=10.0)),
    "riddles": ContestRules("ultimate", TimeControl(per_move=0.1, bank=10.0)),
}


def games_of_contest(contest: Contest) -> tuple[GameName, ...]:
    """Lists the games that a protocol can carry, with the contest's own first."""
    # CodinGame's lowest league is tic-tac-toe.
    games = tuple(GAMES) if contest == "codingame" else rule_sets("ultimate")
    return tuple(dict.fromkeys([RULES[contest].game, *games]))


def require_playable(contest: Contest, game: GameName) -> None:
    if game not in games_of_contest(contest):
        raise NoughtsError(f"The {contest} protocol is for Ultimate only. Use codingame.")


def contests_game(specs: Sequence[Spec]) -> GameName | None:
    """Gives the game of the outside programs' contest, if any player is such a program."""
    games = {RULES[spec.contest].game for spec in specs if spec.contest}
    if len(games) > 1:
        raise NoughtsError("These programs' contests have different rules. Choose with --game.")
    return games.pop() if games else None
