"""The parts of the public Python API that take an agent."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Protocol

from noughts.agents import own
from noughts.agents.agent import Agent
from noughts.agents.names import Spec
from noughts.agents.protocols.contests import contests_game
from noughts.agents.terms import Terms
from noughts.evaluate.exact import grading
from noughts.evaluate.sampled.match_report import play_and_report
from noughts.experiment import lookup
from noughts.experiment.project import Project
from noughts.games.game import Position, get_game
from noughts.games.registry import GameName
from noughts.runtime.errors import NoughtsError
from noughts.runtime.settings import validate


class OwnAgent(Protocol):
    """An agent of your own. It need not inherit from this."""

    def probabilities(self, position: Position) -> Mapping[str, float] | Iterable[float]:
        """A weight for each move, or one for each square, row by row."""


AnyAgent = str | os.PathLike[str] | Agent | OwnAgent


def load_agent(agent: AnyAgent, game: GameName = "tictactoe", *, seed: int = 1) -> Agent:
    """From a name or a file as on the command line, or from an object of your own."""
    return _load(agent, game).fresh(seed)


def grade(agent: AnyAgent) -> dict[str, Any]:
    """A tic-tac-toe agent's exact report card, as `noughts grade --json` gives it."""
    loaded = _load(agent, "tictactoe")
    return {"agent": loaded.name, **grading.grade(loaded).as_dict()}


def match(
    a: AnyAgent,
    b: AnyAgent,
    *,
    game: GameName | None = None,
    games: int = 100,
    move_time: float | None = None,
    seed: int = 1,
) -> dict[str, Any]:
    """A match from `a`'s side, as `noughts match --json` gives it."""
    game = game or next((side.game for side in (a, b) if isinstance(side, Agent)), None)
    game = game or contests_game([Spec.parse(side) for side in (a, b) if isinstance(side, str)])
    terms = validate({"games": games, "move_time": move_time}, "match", Terms)
    return play_and_report(
        [_load(side, game or "tictactoe", programs=True) for side in (a, b)], terms, seed
    )


def _load(agent: AnyAgent, game: GameName, *, programs: bool = False) -> Agent:
    get_game(game)
    if isinstance(agent, Agent):
        if agent.game == game:
            return replace(agent)
        if agent.origin is None:
            raise NoughtsError(f"{agent.name} plays {agent.game}, not {game}.")
        agent = agent.origin
    if isinstance(agent, str | os.PathLike):
        spec = Spec.parse(agent) if isinstance(agent, str) else Spec.of_file(os.fspath(agent))
        return replace(lookup.load(spec, game, Project.nearest(), programs=programs), origin=agent)
    if isinstance(agent, type) or not hasattr(agent, "probabilities"):
        raise NoughtsError(
            f"{agent!r} is no agent. Give a name, a path, or an instance of a class with a "
            "method `probabilities(self, position)`."
        )
    return replace(own.from_object(agent, game), name=type(agent).__name__)
