"""One game of a match: fresh copies of two agents play it, and a forfeit loses it."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from noughts.agents.agent import Agent, ForfeitError
from noughts.agents.clock import TimeControl
from noughts.agents.referee import Referee
from noughts.games.game import Seat
from noughts.games.record import GameRecord
from noughts.support.seeds import derive


def play_game(
    x: Agent,
    o: Agent,
    opening: Sequence[str],
    control: TimeControl | None,
    seed: int,
    logs: Mapping[Seat, Path] | None = None,
) -> GameRecord:
    """Play one game from the opening, and return its record.

    `logs` has a file for the standard error of the program in each seat.
    """
    referee = Referee(x.game, opening, control)
    forfeit = None
    stderr = None
    with (
        closing(x.fresh(derive(seed, "x"))) as x_player,
        closing(o.fresh(derive(seed, "o"))) as o_player,
    ):
        players: dict[Seat, Agent] = {"x": x_player, "o": o_player}
        for seat, log in (logs or {}).items():
            players[seat].keep_standard_error(log)
        try:
            result = referee.play(players)
        except ForfeitError as error:
            loser = referee.position.mover
            result = "o" if loser == "x" else "x"
            forfeit = f"{loser} {error}"
            stderr = players[loser].standard_error() or None
    return GameRecord(
        moves=tuple(referee.moves),
        game=x.game,
        x=x.name,
        o=o.name,
        result=result,
        forfeit=forfeit,
        stderr=stderr,
        opening_plies=len(opening) or None,
        milliseconds=referee.milliseconds if control else None,
        clock=control.milliseconds if control else None,
        late=referee.late or None,
    )


def forfeiter(game: GameRecord) -> str | None:
    """Return the name of the player who forfeited the game, if one did."""
    if not game.forfeit:
        return None
    return game.o if game.result == "x" else game.x
