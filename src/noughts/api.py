"""The parts of the public Python API that take an agent."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

from noughts.agents.agent import Agent
from noughts.agents.clock import Clock
from noughts.agents.names import Spec
from noughts.agents.protocols.contests import contests_game
from noughts.agents.terms import Terms
from noughts.evaluate import analysis
from noughts.evaluate.method import method, seats_to_grade
from noughts.evaluate.sampled.match_report import play_and_report
from noughts.experiment import lookup
from noughts.experiment.project import Project
from noughts.games.catalog import get_game, new_game
from noughts.games.game import Position, Seat, split_moves
from noughts.games.registry import GameName
from noughts.guests import agent as own
from noughts.support.errors import NoughtsError
from noughts.support.settings import validate


class OwnAgent(Protocol):
    """An agent of your own. It need not inherit from this, and may have `move` or `evaluate`."""

    def probabilities(self, position: Position) -> Mapping[str, float] | Iterable[float]:
        """A weight for each move, or one for each square, row by row."""


class _Mover(Protocol):
    def move(self, position: Position) -> Any: ...


class _Model(Protocol):
    def evaluate(self, observations: Any, masks: Any) -> Any: ...


AnyAgent = str | os.PathLike[str] | Agent | OwnAgent | _Mover | _Model | Callable[..., Any]


def load_agent(
    agent: AnyAgent, game: GameName = "tictactoe", *, seed: int = 1, simulations: int | None = None
) -> Agent:
    """Loads an agent: a name or a file as on the command line, or your object, class or function.

    In tic-tac-toe, yours is asked about every position now, so later training does not change it.
    """
    loaded = _load(agent, game)
    if simulations is not None:
        loaded = loaded.changed(simulations=simulations)
    elif isinstance(loaded, own.OwnAgent) and get_game(game).solved and loaded.origin is None:
        loaded = loaded.table(strict=True)
    return loaded.sharing(True).fresh(seed)


def grade(
    agent: AnyAgent, *, game: GameName = "tictactoe", games: int = 20, seat: Seat | None = None
) -> dict[str, Any]:
    """Returns what `noughts grade --json` gives. In tic-tac-toe, `seat` grades one seat alone."""
    games = validate({"games": games}, "grade", Terms).games
    seats = seats_to_grade(game, None if seat is None else [seat])
    loaded = _load(agent, game)
    if isinstance(loaded, own.OwnAgent) and get_game(game).solved:
        loaded = loaded.table(seats, strict=True)
    card = method(game, "measures").report_card(loaded, games, seats)
    return {"agent": loaded.name, **card}


def analyse(
    agent: AnyAgent,
    position: Position | None = None,
    *,
    game: GameName | None = None,
    board: str | None = None,
    moves: str | Sequence[str] | None = None,
    move_time: float | None = None,
    seed: int = 1,
) -> dict[str, Any]:
    """Analyses a position, or one set up as by `new_game`, as `noughts analyse --json` does."""
    if position is None:
        position = new_game(game or _game_of(agent) or "tictactoe", board=board, moves=moves)
    elif not isinstance(position, Position) or board or moves or game not in (None, position.game):
        raise NoughtsError(
            "Give a position from `new_game`, or else `game` and `board` or `moves`."
        )
    clock = Clock.of(validate({"move_time": move_time}, "analyse", Terms).move_time)
    line = None if moves is None else split_moves(moves)
    view = analysis.analyse(_load(agent, position.game).fresh(seed), position, clock, line)
    return analysis.as_dict(position, view)


def match(
    a: AnyAgent,
    b: AnyAgent,
    *,
    game: GameName | None = None,
    games: int = 100,
    move_time: float | None = None,
    seed: int = 1,
) -> dict[str, Any]:
    """Plays a match, and reports it from `a`'s side as `noughts match --json` does."""
    game = game or _game_of(a) or _game_of(b)
    game = game or contests_game([Spec.parse(side) for side in (a, b) if isinstance(side, str)])
    terms = validate({"games": games, "move_time": move_time}, "match", Terms)
    return play_and_report([_load(side, game or "tictactoe") for side in (a, b)], terms, seed)


def _game_of(agent: AnyAgent) -> GameName | None:
    return agent.game if isinstance(agent, Agent) else None


def _load(agent: AnyAgent, game: GameName) -> Agent:
    # This refuses a game that does not exist.
    get_game(game)
    if isinstance(agent, Agent):
        if agent.game == game:
            return replace(agent.sharing(False))
        if agent.origin is None:
            raise NoughtsError(f"{agent.name} plays {agent.game}, not {game}.")
        agent = agent.origin
    if isinstance(agent, str | os.PathLike):
        spec = Spec.parse(agent) if isinstance(agent, str) else Spec.of_file(os.fspath(agent))
        return replace(lookup.load(spec, game, Project.nearest()), origin=agent)
    return own.from_object(agent, game)
