"""What the page can ask. It sends the whole game each time, so the server keeps none."""

import functools
import random
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from noughts.agents.agent import Agent
from noughts.agents.clock import Clock
from noughts.agents.names import Spec, load_builtin
from noughts.agents.store import MODEL_FILE
from noughts.datasets.readers.game_list import saved_games
from noughts.evaluate.analysis import analyse
from noughts.evaluate.exact.grading import beating_game
from noughts.experiment import lookup
from noughts.experiment.project import Project
from noughts.games.game import new_game
from noughts.games.record import GameRecord
from noughts.games.registry import SOLVED, GameName
from noughts.runtime.errors import NoughtsError

MAX_MOVE_TIME = 2000
PAGE = 200
# One search at a time bounds the memory, and gives each its full time.
_thinking = threading.Lock()


class Moves(BaseModel):
    model_config = ConfigDict(extra="forbid")

    game: GameName
    moves: list[Annotated[str, Field(max_length=2)]] = Field(max_length=81)


class Question(Moves):
    agent: str = Field(max_length=1000)
    move_time: float = Field(default=200, ge=1, le=MAX_MOVE_TIME)


def warm_up() -> None:
    with _thinking:
        for name in ("champion", "mcts"):
            load_builtin(name, "ultimate").warm_up()


def _turn_to_think(game: GameName) -> AbstractContextManager[object]:
    return nullcontext() if game in SOLVED else _thinking


def routes(root: Path | None, guests: Sequence[Spec]) -> APIRouter:
    """`guests` are the agents that were named on the command line."""
    router, specs = APIRouter(), {spec.text: spec for spec in guests}

    def project() -> Project | None:
        """Read afresh, so that agents trained while the server runs appear."""
        return Project(root) if root else None

    visiting = [
        lookup.Listing(name, "guest", lookup.games_of(spec, project()), ready=True)
        for name, spec in specs.items()
        if name not in lookup.names(project())
    ]

    @functools.lru_cache(16)
    def loaded(spec_text: str, game: GameName, version: object) -> Agent:
        """Kept, because a user's code may take long to start."""
        return lookup.load(specs.get(spec_text, Spec(spec_text, spec_text)), game, project())

    def listed(name: str, game: GameName) -> Agent:
        """Never parsed, so that no request can name a file, a command or a setting."""
        here = project()
        if name not in specs and name not in lookup.names(here):
            raise NoughtsError("That is not one of the listed agents.")
        file = specs[name].file if name in specs else here and here.model(name) / MODEL_FILE
        return loaded(name, game, file and file.exists() and file.stat().st_mtime_ns)

    @router.get("/options")
    def options() -> dict[str, Any]:
        here = project()
        return {
            "agents": [asdict(agent) for agent in (*lookup.playable(here), *visiting)],
            "tournaments": list(lookup.played_tournaments(here)),
        }

    @router.post("/position")
    def position(asked: Moves) -> dict[str, Any]:
        now = new_game(asked.game, moves=asked.moves)
        facts = {"mover": now.mover, "result": now.result, "legal": now.legal}
        return {**facts, "cells": now.board.partition(":")[0], "boards": now.small_boards}

    @router.post("/move")
    def move(asked: Question) -> dict[str, str]:
        agent, now = listed(asked.agent, asked.game), new_game(asked.game, moves=asked.moves)
        seed, clock = random.randrange(2**32), Clock.of(asked.move_time)
        with _turn_to_think(asked.game), closing(agent.fresh(seed)) as player, agent.blamed():
            player.follow(asked.moves, clock)
            return {"move": player.move(now, move_time=asked.move_time)}

    @router.post("/view")
    def view(asked: Question) -> dict[str, Any]:
        agent, now = listed(asked.agent, asked.game), new_game(asked.game, moves=asked.moves)
        with _turn_to_think(asked.game):
            return asdict(analyse(agent, now, Clock.of(asked.move_time), asked.moves))

    @router.get("/beaten")
    def beaten(agent: str) -> dict[str, Any]:
        return _record(beating_game(listed(agent, "tictactoe")))

    @router.get("/games")
    def saved(tournament: str, start: Annotated[int, Query(ge=0, le=10**8)] = 0) -> dict[str, Any]:
        file = lookup.played_tournaments(project()).get(tournament)
        if file is None:
            raise NoughtsError("That is not one of the listed tournaments.")
        found = list(islice(saved_games(file), start, start + PAGE + 1))
        return {"games": list(map(_record, found[:PAGE])), "more": len(found) > PAGE}

    return router


def _record(game: GameRecord) -> dict[str, Any]:
    return {key: getattr(game, key) for key in ("game", "moves", "x", "o", "result", "forfeit")}
