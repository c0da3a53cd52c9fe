"""The public Python API, which `import noughts` gives."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, get_args

from noughts.arena import agents, entrants, games
from noughts.arena.match_report import play_and_report
from noughts.arena.settings import Terms
from noughts.arena.spec import Spec
from noughts.core.clock import Clock
from noughts.core.errors import NoughtsError, suggest
from noughts.core.games import Game, Position
from noughts.core.project import Project
from noughts.core.settings import validate
from noughts.formats.own_class import tabulate
from noughts.tictactoe.grading import Grader
from noughts.tictactoe.solver import solved_game


class OwnAgent(Protocol):
    """A tic-tac-toe agent of your own. It need not inherit from this."""

    def probabilities(self, position: Position) -> Mapping[str, float] | Iterable[float]:
        """A weight for each move, or nine of them in the order of the cells."""


class Agent:
    """An agent that is ready to play one game. `load_agent` makes one."""

    def __init__(self, spec: Spec, game: Game, seed: int) -> None:
        self.name, self.game = spec.text, game
        project = Project.nearest()
        self._spec = agents.loaded(spec, game, project)
        self._player = entrants.own_entrant(self._spec, game, project).new_player(seed)

    def move(self, position: Position, *, move_time: float | None = None) -> str:
        """Its move. With `move_time`, a searching agent thinks for that many milliseconds."""
        if not hasattr(position, "legal"):
            raise NoughtsError(f"{position!r} is no position. Make one with `new_game(board=...)`.")
        if position.game != self.game:
            raise NoughtsError(f"{self.name} was loaded for {self.game}, not {position.game}.")
        if position.result is not None:
            raise NoughtsError("The game is over, so there is no move to make.")
        seconds = (validate({"move_time": move_time}, "move", Terms).move_time or 0) / 1000
        if seconds:
            entrants.warm_up(self.game)
        return self._player.choose(position, Clock(seconds, seconds) if seconds else None)


AnyAgent = str | os.PathLike[str] | Agent | OwnAgent


def new_game(
    game: Game = "tictactoe", *, board: str | None = None, moves: str | Sequence[str] | None = None
) -> Position:
    """The empty board, or the position that a board or a list of moves gives."""
    if not isinstance(board, str | None):
        raise NoughtsError(f"A board is text, such as 'x...o....', and not {board!r}.")
    return games.set_up(_known(game), board, moves)


def load_agent(agent: AnyAgent, game: Game = "tictactoe", *, seed: int = 1) -> Agent:
    """From a name or a file as on the command line, or from an object of your own."""
    return Agent(_spec(agent), _known(game), seed)


def grade(agent: AnyAgent) -> dict[str, Any]:
    """A tic-tac-toe agent's exact report card, as `noughts grade --json` gives it."""
    spec = _spec(agent)
    card = Grader(solved_game()).grade(agents.load_policy(spec, Project.nearest()))
    return {"agent": spec.text, **card.as_dict()}


def match(
    a: AnyAgent,
    b: AnyAgent,
    *,
    game: Game | None = None,
    games: int = 100,
    move_time: float | None = None,
    seed: int = 1,
) -> dict[str, Any]:
    """A match from `a`'s side, as `noughts match --json` gives it."""
    specs = [_spec(a), _spec(b)]
    loaded_for = next((side.game for side in (a, b) if isinstance(side, Agent)), None)
    game = _known(game or loaded_for or entrants.default_game(specs))
    terms = validate({"games": games, "move_time": move_time}, "match", Terms)
    field = entrants.assemble(specs, game, terms, Project.nearest(), seed)
    return play_and_report(field, sprt=None, workers=None, out=None, remember=False)[0]


def _known(game: Game) -> Game:
    if game not in get_args(Game):
        raise NoughtsError(f"No game is called {game!r}. {suggest(game, get_args(Game))}")
    return game


def _spec(agent: AnyAgent) -> Spec:
    if isinstance(agent, Agent):
        return agent._spec
    if isinstance(agent, str):
        return Spec.parse(agent)
    if isinstance(agent, os.PathLike):
        return Spec.of_file(os.fspath(agent))
    if isinstance(agent, type) or not hasattr(agent, "probabilities"):
        raise NoughtsError(
            f"{agent!r} is no agent. Give a name, a path, or an instance of a class with a "
            "method `probabilities(self, position)`."
        )
    return Spec(type(agent).__name__, type(agent).__name__, policy=tabulate(agent))
