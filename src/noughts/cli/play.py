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
    from noughts.agents.names import Spec
    from noughts.experiment.project import Project
    from noughts.games.record import GameRecord

_STEPPING = "Stepping through a game"
_TEACHING = "Teaching it yourself"
_STRONGEST_FIRST = ("perfect", "champion", "mcts")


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
    from noughts.agents.names import Spec
    from noughts.evaluate.exact.grading import beating_game
    from noughts.experiment.lookup import load
    from noughts.experiment.project import Project
    from noughts.terminal import game as terminal

    project = Project.nearest()
    specs = [Spec.parse(agent, adapter=adapter, timeout=timeout) for agent in agents or []]
    agents_seat: Literal["x", "o"] = "o" if seat == "x" else "x"
    is_unsolved = game is not None and game not in SOLVED
    if len(specs) > 2 or (beaten and (len(specs) != 1 or replay)):
        raise NoughtsError("Name one agent with --beaten, and otherwise at most two.")
    if number != 1 and not replay:
        raise NoughtsError("--number needs --replay.")
    if beaten and is_unsolved:
        raise NoughtsError("--beaten is for tic-tac-toe, which is solved.")

    if learn or method or alpha is not None:
        if len(specs) > 1 or replay or beaten or is_unsolved:
            raise NoughtsError("--learn is for tic-tac-toe, between you and one agent.")
        from noughts.play.lessons import new_pupil
        from noughts.terminal.teaching import Teaching

        start = specs[0] if specs else None
        pupil = new_pupil(start, project, algorithm=method, alpha=alpha)
        with _at_the_keyboard():
            Teaching(pupil, agents_seat).run()
        return

    record = None
    if replay:
        record = _saved_game(replay, number, game, project)
        game = record.game
    elif game is None:
        game = "tictactoe" if beaten else _game_of(specs, project)
    if seed is None:
        seed = random.randrange(2**32)
    specs = specs or [Spec.parse(_strongest_at(game))]
    players = [load(spec, game, project).fresh(seed + nth) for nth, spec in enumerate(specs)]
    if beaten:
        record = beating_game(players[0])

    display = terminal.Display(players[0], Clock.of(move_time))
    with _at_the_keyboard(*players):
        if record:
            terminal.replay(display, record)
        elif len(players) == 2:
            terminal.play(display, {"x": players[0], "o": players[1]})
        else:
            terminal.play(display, {agents_seat: players[0]})


def _game_of(specs: "list[Spec]", project: "Project | None") -> GameName:
    """Chooses a contest's game, or else the first agent's likeliest that the other plays too."""
    from noughts.agents.protocols.contests import contests_game
    from noughts.experiment.lookup import games_of

    if not specs:
        return "tictactoe"
    if game := contests_game(specs):
        return game
    of_the_other = games_of(specs[-1], project)
    shared = [game for game in games_of(specs[0], project) if game in of_the_other]
    return shared[0] if shared else "tictactoe"


def _strongest_at(game: GameName) -> str:
    from noughts.agents.names import BUILTIN

    return next(name for name in _STRONGEST_FIRST if game in BUILTIN[name])


@contextmanager
def _at_the_keyboard(*players: "Agent") -> Iterator[None]:
    """Ends politely on Ctrl-C or the end of the input, and closes the players."""
    # A process that was started with its input closed has none.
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

    known = played_tournaments(project)
    if name not in known and not Path(name).exists():
        raise NoughtsError(f"'{name}' is no file or played tournament. {suggest(name, known)}")
    path = known.get(name, Path(name))
    count = 0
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
