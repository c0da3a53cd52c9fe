"""The contests whose protocols Noughts speaks."""

from collections.abc import Sequence
from dataclasses import dataclass

from noughts.agents.clock import TimeControl
from noughts.agents.names import Contest, Spec
from noughts.games.registry import GameName, rule_sets
from noughts.runtime.errors import NoughtsError


@dataclass(frozen=True)
class ContestRules:
    game: GameName
    control: TimeControl


RULES: dict[Contest, ContestRules] = {
    "codingame": ContestRules("ultimate-count", TimeControl(per_move=0.1)),
    "theaigames": ContestRules("ultimate", TimeControl(per_move=0.5, bank=10.0)),
    "riddles": ContestRules("ultimate", TimeControl(per_move=0.5, bank=10.0)),
}


def require_playable(contest: Contest, game: GameName) -> None:
    if game not in rule_sets("ultimate") and contest != "codingame":
        raise NoughtsError(f"The {contest} protocol is for Ultimate only. Use codingame.")


def contests_game(specs: Sequence[Spec]) -> GameName | None:
    """That of the outside programs among them."""
    games = {RULES[spec.contest].game for spec in specs if spec.contest}
    if len(games) > 1:
        raise NoughtsError("These programs' contests have different rules. Choose with --game.")
    return games.pop() if games else None
