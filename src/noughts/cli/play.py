"""The `play` and `serve` commands."""

import io
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from noughts.cli.options import Adapter, MoveTime, Port, Timeout, Trust
from noughts.games.registry import SOLVED, GameName
from noughts.support.errors import NoughtsError, suggest

if TYPE_CHECKING:
    from noughts.agents.agent import Agent
    from noughts.experiment.project import Project
    from noughts.games.record import GameRecord

_STEPPING, _TEACHING = "Stepping through a game", "Teaching it yourself"


def play(
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[AGENT [AGENT]]",
            help="Your opponent, by default the best there is. Two play each other.",
            show_default=False,
        ),
    ] = None,
    game: Annotated[GameName | None, typer.Option(help="By default, the agents' own.")] = None,
    seat: Annotated[
        Literal["x", "o"], typer.Option(case_sensitive=False, help="Yours. X moves first.")
    ] = "x",
    move_time: MoveTime = None,
    seed: Annotated[
        int | None, typer.Option(help="Makes the agents' random choices repeatable.")
    ] = None,
    adapter: Adapter = None,
    timeout: Timeout = None,
    trust: Trust = False,
    replay: Annotated[
        str | None,
        typer.Option(help="A tournament, or a file of games.", rich_help_panel=_STEPPING),
    ] = None,
    number: Annotated[
        int, typer.Option(min=1, help="Which of its games.", rich_help_panel=_STEPPING)
    ] = 1,
    beaten: Annotated[
        bool,
        typer.Option("--beaten", help="The game that beats the agent.", rich_help_panel=_STEPPING),
    ] = False,
    learn: Annotated[
        bool,
        typer.Option(
            "--learn",
            help="It learns from your games, starting from nothing or from a tabular agent.",
            rich_help_panel=_TEACHING,
        ),
    ] = False,
    method: Annotated[
        Literal["monte_carlo", "sarsa", "q_learning"] | None,
        typer.Option(help="By default the agent's own, or q_learning.", rich_help_panel=_TEACHING),
    ] = None,
    alpha: Annotated[
        float | None, typer.Option(help="The step size, by default 0.5.", rich_help_panel=_TEACHING)
    ] = None,
) -> None:
    """Play in the terminal, teach an agent, watch two, or step through a game."""
    from noughts.agents.clock import Clock
    from noughts.agents.names import BUILTIN, Spec
    from noughts.agents.protocols.contests import contests_game
    from noughts.evaluate.exact.grading import beating_game
    from noughts.experiment.lookup import games_of, load
    from noughts.experiment.project import Project
    from noughts.terminal import game as terminal

    project = Project.nearest()
    specs = [Spec.parse(agent, adapter=adapter, timeout=timeout) for agent in agents or []]
    if len(specs) > 2 or (beaten and (len(specs) != 1 or replay)):
        raise NoughtsError("Name one agent with --beaten, and otherwise at most two.")
    if number != 1 and not replay:
        raise NoughtsError("--number needs --replay.")
    if beaten and game not in (None, *SOLVED):
        raise NoughtsError("--beaten is for tic-tac-toe, which is solved.")
    if learn or method or alpha is not None:
        if specs[1:] or replay or beaten or game not in (None, *SOLVED):
            raise NoughtsError("--learn is for tic-tac-toe, between you and one agent.")
        from noughts.play.lessons import new_pupil
        from noughts.terminal.teaching import Course

        pupil = new_pupil(specs[0] if specs else None, project, algorithm=method, alpha=alpha)
        with _at_the_keyboard():
            Course(pupil, "o" if seat == "x" else "x").run()
        return
    record = _saved_game(replay, number, game, project) if replay else None
    game = game or ("tictactoe" if beaten else None)
    if specs and not game:
        shared = [one for one in games_of(specs[0], project) if one in games_of(specs[-1], project)]
        game = contests_game(specs) or (shared[0] if shared else None)
    game = record.game if record else game or "tictactoe"
    best = next(name for name in ("perfect", "champion", "mcts") if game in BUILTIN[name].games)
    seed = random.randrange(2**32) if seed is None else seed
    players = [
        load(spec, game, project).fresh(seed + nth)
        for nth, spec in enumerate(specs or [Spec.parse(best)])
    ]
    record = beating_game(players[0]) if beaten else record

    table = terminal.Table(players[0], Clock.of(move_time))
    with _at_the_keyboard(*players):
        if record:
            terminal.replay(table, record)
        elif len(specs) == 2:
            terminal.play(table, {"x": players[0], "o": players[1]})
        else:
            terminal.play(table, {"o" if seat == "x" else "x": players[0]})


@contextmanager
def _at_the_keyboard(*players: "Agent") -> Iterator[None]:
    sys.stdin = sys.stdin or io.StringIO()
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    try:
        yield
    except (EOFError, KeyboardInterrupt):
        print("\nGoodbye.")
    finally:
        for player in players:
            player.close()


def _saved_game(
    name: str, number: int, game: GameName | None, project: "Project | None"
) -> "GameRecord":
    from noughts.datasets.readers.game_list import saved_games
    from noughts.experiment.lookup import played_tournaments

    known, count = played_tournaments(project), 0
    if name not in known and not Path(name).exists():
        raise NoughtsError(f"'{name}' is no file or played tournament. {suggest(name, known)}")
    path = known.get(name, Path(name))
    for count, record in enumerate(saved_games(path, game), start=1):
        if count == number:
            return record
    raise NoughtsError(f"{path.name} has {count:,} games, so there is no game {number:,}.")


def serve(
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[AGENT...]", help="Files or programs to list too.", show_default=False
        ),
    ] = None,
    port: Port = 8000,
    adapter: Adapter = None,
    timeout: Timeout = None,
    trust: Trust = False,
) -> None:
    """Play in the browser, on this machine."""
    from noughts.agents.names import Spec
    from noughts.experiment.project import Project
    from noughts.web.server import serve

    guests = [Spec.parse(agent, adapter=adapter, timeout=timeout) for agent in agents or []]
    serve(Project.nearest(), guests, port)
