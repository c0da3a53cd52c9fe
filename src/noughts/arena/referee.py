"""Runs one game, and checks every move."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from noughts.core.clock import TimeControl
from noughts.core.games import SEATS, Position, Seat
from noughts.core.parallel import checkpoint
from noughts.core.players import ForfeitError, Player
from noughts.core.seeds import derive
from noughts.formats.games import GameRecord


@dataclass(frozen=True)
class Entrant:
    """Someone who takes part. Each game gets a fresh player, so no game depends on another."""

    name: str
    new_player: Callable[[int], Player]
    """Takes a seed."""


def play_game(
    x: Entrant,
    o: Entrant,
    start: Position,
    opening: Sequence[str],
    control: TimeControl | None,
    seed: int,
) -> GameRecord:
    position, moves = start, list[str]()
    clocks = dict.fromkeys(SEATS, control.start() if control else None)
    times: dict[Seat, list[float]] = {"x": [], "o": []}
    record = GameRecord((), start.game, x.name, o.name, milliseconds=times if control else None)
    with ExitStack() as cleanup:
        players = {
            seat: cleanup.enter_context(closing(entrant.new_player(derive(seed, seat))))
            for seat, entrant in zip(SEATS, (x, o), strict=True)
        }
        while position.result is None:
            checkpoint()
            seat, clock = position.mover, clocks[position.mover]
            player, opponent = players[seat], players[_other(seat)]
            try:
                if len(moves) < len(opening):
                    move = opening[len(moves)]
                    player.obey(position, move, clock)
                else:
                    free, asked = player.time_allowed_for_free(), time.perf_counter()
                    move = player.choose(position, clock)
                    if control and clock:
                        used = time.perf_counter() - asked
                        clocks[seat] = control.after(clock, max(used - free, 0))
                        times[seat] += [] if free else [round(used * 1000, 1)]
                if move not in position.legal:
                    raise ForfeitError(f"played the illegal move {move!r}")
            except ForfeitError as error:
                return replace(
                    record,
                    moves=tuple(moves),
                    result=_other(seat),
                    forfeit=f"{seat} {error}",
                    stderr=player.standard_error() or None,
                )
            opponent.observe(move)
            position = position.play(move)
            moves.append(move)
    return replace(record, moves=tuple(moves), result=position.result)


def _other(seat: Seat) -> Seat:
    return "o" if seat == "x" else "x"
