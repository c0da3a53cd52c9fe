"""Runs one game, and checks every move."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from noughts.agents.agent import Agent, ForfeitError
from noughts.agents.clock import TimeControl
from noughts.games.game import SEATS, Seat, get_game
from noughts.games.record import GameRecord
from noughts.parallel.threads import checkpoint
from noughts.support.seeds import derive


def play_game(
    x: Agent, o: Agent, opening: Sequence[str], control: TimeControl | None, seed: int
) -> GameRecord:
    position, moves = get_game(x.game).start, list[str]()
    clocks = dict.fromkeys(SEATS, control.start() if control else None)
    times: dict[Seat, list[float]] = {"x": [], "o": []}
    record = GameRecord((), x.game, x.name, o.name, milliseconds=times if control else None)
    record = replace(record, opening_plies=len(opening) or None)
    with ExitStack() as cleanup:
        players = {
            seat: cleanup.enter_context(closing(agent.fresh(derive(seed, seat))))
            for seat, agent in zip(SEATS, (x, o), strict=True)
        }
        while position.result is None:
            checkpoint()
            seat, clock = position.mover, clocks[position.mover]
            player = players[seat]
            try:
                if len(moves) < len(opening):
                    move = opening[len(moves)]
                else:
                    player.follow(moves, clock)
                    free, asked = player.time_allowed_for_free(), time.perf_counter()
                    move = player.legal_choice(position, clock)
                    if control and clock:
                        used = time.perf_counter() - asked
                        clocks[seat] = control.after(clock, max(used - free, 0))
                        times[seat] += [] if free else [round(used * 1000, 1)]
            except ForfeitError as error:
                return replace(
                    record,
                    moves=tuple(moves),
                    result=_other(seat),
                    forfeit=f"{seat} {error}",
                    stderr=player.standard_error() or None,
                )
            position = position.play(move)
            moves.append(move)
    return replace(record, moves=tuple(moves), result=position.result)


def _other(seat: Seat) -> Seat:
    return "o" if seat == "x" else "x"
