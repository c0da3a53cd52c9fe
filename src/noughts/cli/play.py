"""The `play` and `serve` commands."""

import io
import random
import sys
from pathlib import Path
from typing import Annotated

import typer

from noughts.cli.options import MoveTime, Port
from noughts.core.errors import NoughtsError, suggest
from noughts.core.games import Game, Seat

_STEPPING = "Stepping through a game"


def play(
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[AGENT [AGENT]]",
            help="Your opponent, by default the best there is. Two play each other.",
            show_default=False,
        ),
    ] = None,
    game: Annotated[Game | None, typer.Option(help="By default, the agents' own.")] = None,
    seat: Annotated[Seat, typer.Option(case_sensitive=False, help="Yours. X moves first.")] = "x",
    move_time: MoveTime = None,
    seed: Annotated[int | None, typer.Option(help="Makes the agents' luck repeatable.")] = None,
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
) -> None:
    """Play in the terminal, watch two agents, or step through a game."""
    from noughts.arena import saved_games
    from noughts.arena.agents import games_of, loaded
    from noughts.arena.spec import Spec
    from noughts.core.project import Project
    from noughts.terminal import game as terminal

    project, specs, record = Project.nearest(), list(map(Spec.parse, agents or [])), None
    if len(specs) > 2 or (beaten and (len(specs) != 1 or replay)):
        raise NoughtsError("Name one agent with --beaten, and otherwise at most two.")
    if number != 1 and not replay:
        raise NoughtsError("--number needs --replay.")
    if beaten and game not in (None, "tictactoe"):
        raise NoughtsError("--beaten is for tic-tac-toe, which is solved.")
    if replay:
        known = saved_games.tournaments(project)
        if replay not in known and not Path(replay).exists():
            raise NoughtsError(
                f"'{replay}' is no file or played tournament. {suggest(replay, known)}"
            )
        record = saved_games.nth_game(known.get(replay, Path(replay)), number, game)
    if specs and not game:
        shared = [one for one in games_of(specs[0], project) if one in games_of(specs[-1], project)]
        game = shared[0] if shared else None
    game = record.game if record else game or "tictactoe"
    best = Spec.parse("perfect" if game == "tictactoe" else "champion")
    specs = [loaded(spec, game, project) for spec in specs or [best]]
    record = saved_games.beating_game(specs[0], project) if beaten else record

    seed = random.randrange(2**32) if seed is None else seed
    table = terminal.Table(game, specs[0], project, move_time and move_time / 1000, seed)
    sys.stdin = sys.stdin or io.StringIO()
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    try:
        if record:
            terminal.replay(table, record)
        elif len(specs) == 2:
            terminal.play(table, {"x": specs[0], "o": specs[1]})
        else:
            terminal.play(table, {"o" if seat == "x" else "x": specs[0]})
    except (EOFError, KeyboardInterrupt):
        print("\nGoodbye.")


def serve(port: Port = 8000) -> None:
    """Play in the browser, on this machine."""
    from noughts.core.project import Project
    from noughts.web.server import serve

    serve(Project.nearest(), port)
