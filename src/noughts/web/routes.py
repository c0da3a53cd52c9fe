"""What the page can ask. It sends the whole game each time, so the server keeps none."""

import functools
import random
import threading
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from noughts.agents.agent import Agent, View
from noughts.agents.builtin import load_builtin
from noughts.agents.clock import Clock
from noughts.datasets.readers.game_list import saved_games
from noughts.datasets.table_files import VALUES_FILE, values_csv
from noughts.evaluate.analysis import analyse
from noughts.evaluate.exact.grading import beating_game, grade
from noughts.experiment import lookup
from noughts.experiment.results import Record
from noughts.experiment.steps import unit_of
from noughts.games.catalog import get_game, new_game
from noughts.games.game import Position
from noughts.games.record import GameRecord
from noughts.games.registry import SOLVED, GameName
from noughts.play import lessons
from noughts.play.endings import ending, winning_line
from noughts.support.errors import NoughtsError
from noughts.web.roster import Lessons, Roster

MAX_MOVE_TIME = 2000
GAMES_IN_A_PAGE = 200
# One search at a time bounds the memory, and gives each its full time.
_thinking = threading.Lock()


class Moves(BaseModel):
    model_config = ConfigDict(extra="forbid")

    game: GameName
    moves: list[Annotated[str, Field(max_length=2)]] = Field(max_length=81)


class Question(Moves):
    """A position, and the agent to ask about it."""

    agent: str = Field(max_length=1000)
    move_time: float = Field(default=200, ge=1, le=MAX_MOVE_TIME)
    lessons: Lessons | None = None
    snapshot: int | None = Field(default=None, ge=0)


class Saving(BaseModel):
    lessons: Lessons
    name: str


Index = Annotated[int, Query(ge=0, le=10**8)]


def warm_up() -> None:
    """Compiles the searches before the first move is asked for."""
    with _thinking:
        for name in ("champion", "mcts"):
            load_builtin(name, "ultimate").warm_up()


def _turn_to_think(game: GameName) -> AbstractContextManager[object]:
    """Makes searches wait for each other. In a solved game an answer costs too little to wait."""
    return nullcontext() if game in SOLVED else _thinking


def play_routes(roster: Roster) -> APIRouter:
    router = APIRouter()

    def agent_of(asked: Question) -> Agent:
        if asked.snapshot is None or asked.game not in SOLVED:
            return roster.agent(asked.agent, asked.game, asked.lessons)
        history = roster.history(asked.agent)
        _step, snapshot = history[min(asked.snapshot, len(history) - 1)]
        return snapshot

    @router.get("/options")
    def options() -> dict[str, Any]:
        return {
            "agents": list(map(asdict, roster.listings())),
            "learners": roster.learners(),
            "tournaments": list(lookup.played_tournaments(roster.project)),
        }

    @router.post("/position")
    def position(asked: Moves) -> dict[str, Any]:
        now = new_game(asked.game, moves=asked.moves)
        return {
            "mover": now.mover,
            "result": now.result,
            "legal": now.legal,
            "ending": ending(now) if now.result else None,
            "line": winning_line(now),
            "finishing": [move for move in now.legal if now.play(move).result],
            # In Ultimate, a colon and the board to play in come after the cells.
            "cells": now.board.partition(":")[0],
            "boards": now.small_boards,
        }

    @router.get("/moves")
    def moves(board: str) -> dict[str, list[str] | None]:
        return {"moves": _moves_to(new_game(board=board), new_game())}

    @router.post("/move")
    def move(asked: Question) -> dict[str, str]:
        agent = agent_of(asked)
        now = new_game(asked.game, moves=asked.moves)
        seed = random.randrange(2**32)
        with _turn_to_think(asked.game), closing(agent.fresh(seed)) as player, agent.blamed():
            player.recall(asked.moves, Clock.of(asked.move_time))
            return {"move": player.move(now, move_time=asked.move_time)}

    @router.post("/view")
    def view(asked: Question) -> dict[str, Any]:
        agent = agent_of(asked)
        now = new_game(asked.game, moves=asked.moves)
        with _turn_to_think(asked.game):
            seen = analyse(agent, now, Clock.of(asked.move_time), asked.moves)
        return asdict(seen) | {"note": _why_no_figures(agent, now, seen)}

    return router


def learning_routes(roster: Roster) -> APIRouter:
    router = APIRouter()

    @router.get("/snapshots")
    def snapshots(agent: str) -> dict[str, Any]:
        history = roster.history(agent)
        record = Record.load(roster.home / "models" / agent)
        rates = [grade(table).figures["optimal_move_rate"] for _, table in history]
        return {"steps": [step for step, _ in history], "unit": unit_of(record), "optimal": rates}

    @router.post("/values")
    def values(asked: Question) -> dict[str, str]:
        table = roster.agent(asked.agent, asked.game, asked.lessons).table()
        if table.values is None:
            raise NoughtsError(f"{asked.agent} keeps no values. Tabular agents and DQN do.")
        return {"file": VALUES_FILE, "text": values_csv(get_game(asked.game).tree, table.values)}

    @router.get("/starts")
    def starts() -> list[str]:
        return roster.starts()

    @router.post("/pupil")
    def pupil(taught: Lessons) -> dict[str, Any]:
        return lessons.progress_of(roster.pupil(taught.earlier), roster.pupil(taught))

    @router.post("/save")
    def save(asked: Saving) -> dict[str, str]:
        path = lessons.save(roster.pupil(asked.lessons), asked.name, roster.home)
        return {"agent": path.as_posix()}

    return router


def replay_routes(roster: Roster) -> APIRouter:
    router = APIRouter()

    def games_of(tournament: str) -> list[GameRecord]:
        file = lookup.played_tournaments(roster.project).get(tournament)
        if file is None:
            raise NoughtsError("That is not one of the listed tournaments.")
        return _read_games(file, file.stat().st_mtime_ns)

    @router.get("/beaten")
    def beaten(agent: str) -> dict[str, Any]:
        return _record(beating_game(roster.agent(agent, "tictactoe")))

    @router.get("/games")
    def games(tournament: str, start: Index = 0, player: str = "") -> dict[str, Any]:
        every = games_of(tournament)
        found = [
            (number, game)
            for number, game in enumerate(every, start=1)
            if not player or player in (game.x, game.o)
        ]
        end = start + GAMES_IN_A_PAGE
        return {
            "games": [_record(game) | {"number": number} for number, game in found[start:end]],
            "more": len(found) > end,
            "players": sorted({name for game in every for name in (game.x, game.o)}),
        }

    @router.get("/game")
    def game(tournament: str, number: Index) -> dict[str, Any]:
        every = games_of(tournament)
        if not 1 <= number <= len(every):
            raise NoughtsError(f"{tournament} has games 1 to {len(every):,}.")
        return _record(every[number - 1])

    return router


@functools.lru_cache(1)
def _read_games(file: Path, version: int) -> list[GameRecord]:
    """The version is only there to make the cache read a changed file again."""
    return list(saved_games(file))


def _moves_to(goal: Position, now: Position) -> list[str] | None:
    """Finds some order of moves in which a game reaches a tic-tac-toe board."""
    if now == goal:
        return []
    for move in now.legal:
        if goal.board[int(move)] == now.mover:
            rest = _moves_to(goal, now.play(move))
            if rest is not None:
                return [move, *rest]
    return None


def _why_no_figures(agent: Agent, position: Position, view: View) -> str | None:
    if any(figures.keys() - {"true_value"} for figures in view.moves.values()):
        return None
    if position.result:
        return "The game is over."
    if len(position.legal) == 1:
        return f"{view.move} is the only legal move, so there is nothing to weigh."
    if position.board in getattr(agent, "book", {}):
        return f"{agent.name} plays {view.move} from its opening book, with no search."
    return f"{agent.name} gives only a move, here {view.move}, and no figures for the others."


def _record(game: GameRecord) -> dict[str, Any]:
    return {key: getattr(game, key) for key in ("game", "moves", "x", "o", "result", "forfeit")}
