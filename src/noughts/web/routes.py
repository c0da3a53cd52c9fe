"""What the page can ask. It sends the whole game each time, so the server keeps none."""

import random
import threading
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from noughts.arena import agents, analysis, entrants, games, saved_games
from noughts.arena.spec import Spec
from noughts.core.clock import Clock
from noughts.core.errors import NoughtsError
from noughts.core.games import Game
from noughts.core.project import Project
from noughts.formats.games import GameRecord

MAX_MOVE_TIME = 2000
PAGE = 200
# One search at a time bounds the memory, and gives each its full time.
_thinking = threading.Lock()


class Moves(BaseModel):
    model_config = ConfigDict(extra="forbid")

    game: Game
    moves: list[Annotated[str, Field(max_length=2)]] = Field(max_length=81)


class Question(Moves):
    agent: str = Field(max_length=64)
    move_time: float = Field(default=200, ge=1, le=MAX_MOVE_TIME)


def warm_up() -> None:
    with _thinking:
        entrants.warm_up("ultimate")


def _turn_to_think(game: Game) -> AbstractContextManager[object]:
    return nullcontext() if game == "tictactoe" else _thinking


def routes(root: Path | None) -> APIRouter:
    router = APIRouter()

    def project() -> Project | None:
        """Read afresh, so that agents trained while the server runs appear."""
        return Project(root) if root else None

    def listed(name: str) -> Spec:
        """Never parsed, so that no request can name a file, a command or a setting."""
        if name not in agents.names(project()):
            raise NoughtsError("That is not one of the listed agents.")
        return Spec(name, name)

    @router.get("/options")
    def options() -> dict[str, Any]:
        here = project()
        return {
            "agents": [asdict(agent) for agent in agents.playable(here)],
            "tournaments": list(saved_games.tournaments(here)),
        }

    @router.post("/position")
    def position(asked: Moves) -> dict[str, Any]:
        now = games.set_up(asked.game, moves=asked.moves)
        facts = {"mover": now.mover, "result": now.result, "legal": now.legal}
        boards = None if asked.game == "tictactoe" else games.small_boards(now)
        return {**facts, "cells": now.board.partition(":")[0], "boards": boards}

    @router.post("/move")
    def move(asked: Question) -> dict[str, str]:
        entrant = entrants.own_entrant(listed(asked.agent), asked.game, project())
        now, seconds = games.set_up(asked.game, moves=asked.moves), asked.move_time / 1000
        if now.result is not None:
            raise NoughtsError("The game is over.")
        with _turn_to_think(asked.game):
            player = entrant.new_player(random.randrange(2**32))
            return {"move": player.choose(now, Clock(seconds, seconds))}

    @router.post("/view")
    def view(asked: Question) -> dict[str, Any]:
        spec, now = listed(asked.agent), games.set_up(asked.game, moves=asked.moves)
        with _turn_to_think(asked.game):
            return asdict(analysis.view(spec, now, project(), asked.move_time / 1000, seed=1))

    @router.get("/beaten")
    def beaten(agent: str) -> dict[str, Any]:
        return _record(saved_games.beating_game(listed(agent), project()))

    @router.get("/games")
    def saved(tournament: str, start: Annotated[int, Query(ge=0, le=10**8)] = 0) -> dict[str, Any]:
        file = saved_games.tournaments(project()).get(tournament)
        if file is None:
            raise NoughtsError("That is not one of the listed tournaments.")
        found = list(islice(saved_games.games_in(file), start, start + PAGE + 1))
        return {"games": list(map(_record, found[:PAGE])), "more": len(found) > PAGE}

    return router


def _record(game: GameRecord) -> dict[str, Any]:
    return {key: getattr(game, key) for key in ("game", "moves", "x", "o", "result", "forfeit")}
