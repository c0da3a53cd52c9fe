"""The contests whose protocols Noughts speaks."""

from dataclasses import dataclass
from typing import Literal

from noughts.core.clock import TimeControl
from noughts.core.errors import NoughtsError
from noughts.core.games import Game

Contest = Literal["codingame", "theaigames", "riddles"]


@dataclass(frozen=True)
class ContestRules:
    game: Game
    control: TimeControl


CONTESTS: dict[Contest, ContestRules] = {
    "codingame": ContestRules("ultimate-count", TimeControl(per_move=0.1)),
    "theaigames": ContestRules("ultimate", TimeControl(per_move=0.5, bank=10.0)),
    "riddles": ContestRules("ultimate", TimeControl(per_move=0.5, bank=10.0)),
}


def require_playable(contest: Contest, game: Game) -> None:
    if game == "tictactoe" and contest != "codingame":
        raise NoughtsError(f"The {contest} protocol is for Ultimate only. Use codingame.")
