"""The `match` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from noughts.cli.options import (
    Adapter,
    Force,
    Json,
    Margin,
    MaybeGame,
    MoveTime,
    Openings,
    Seed,
    StartUp,
    TimeBank,
    Timeout,
    Trust,
    print_json,
)
from noughts.support.errors import NoughtsError

_SIDE = "An agent, or an outside program such as 'codingame:./bot'."
_STOPPING = "Stopping early"


def match(
    a: Annotated[str, typer.Argument(metavar="A", help=_SIDE, show_default=False)],
    b: Annotated[str, typer.Argument(metavar="B", help="Its opponent.", show_default=False)],
    game: MaybeGame = None,
    games: Annotated[int, typer.Option(min=1, help="How many games, in pairs.")] = 100,
    opening_plies: Annotated[
        int | None, typer.Option(help="Random moves to start with: 3, or 2 in tic-tac-toe.")
    ] = None,
    openings: Openings = "random",
    move_time: MoveTime = None,
    time_bank: TimeBank = None,
    start_up: StartUp = 5000,
    margin: Margin = 100,
    sprt: Annotated[
        bool,
        typer.Option("--sprt", help="Stop once the answer is clear.", rich_help_panel=_STOPPING),
    ] = False,
    elo0: Annotated[
        float, typer.Option(help="A's lead if it is no better.", rich_help_panel=_STOPPING)
    ] = 0,
    elo1: Annotated[
        float, typer.Option(help="A's lead if it is better.", rich_help_panel=_STOPPING)
    ] = 20,
    seed: Seed = 1,
    adapter: Adapter = None,
    timeout: Timeout = None,
    trust: Trust = False,
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Games at once. The default is one a core.")
    ] = None,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Save the games here.")] = None,
    force: Force = False,
    track: Annotated[bool, typer.Option("--track", help="Add a run to MLflow.")] = False,
    json: Json = False,
) -> None:
    """Play a match, and give A's score and Elo with 95% intervals."""
    from noughts.agents.names import Spec
    from noughts.agents.protocols.contests import contests_game
    from noughts.agents.terms import Terms
    from noughts.cli.recognising import is_our_games_file
    from noughts.evaluate.sampled.match_report import play_and_report
    from noughts.evaluate.sampled.statistics import Sprt
    from noughts.experiment.lookup import load
    from noughts.experiment.project import Project
    from noughts.parallel.processes import adopt_orphans
    from noughts.support.overwriting import require_replaceable
    from noughts.support.progress import notice
    from noughts.support.settings import validate
    from noughts.tracking.sync import sync, tracked_match

    given = {
        "games": games,
        "openings": openings,
        "opening_plies": opening_plies,
        "move_time": move_time,
        "time_bank": time_bank,
        "start_up": start_up,
        "margin": margin,
    }
    terms = validate(given, "match", Terms)
    if not -1000 <= elo0 < elo1 <= 1000:
        raise NoughtsError("--elo0 must be less than --elo1, and both within 1000 of 0.")
    if out:
        require_replaceable(out, is_our_games_file, force=force)
    if games % 2:
        notice(f"Games come in pairs, so {games + 1} are played.")
    project = Project.find() if track else Project.nearest()
    specs = [Spec.parse(side, adapter=adapter, timeout=timeout) for side in (a, b)]
    game = game or contests_game(specs) or "tictactoe"
    adopt_orphans()
    agents = [load(spec, game, project) for spec in specs]
    test = Sprt(elo0, elo1) if sprt else None

    def play(*files: Path) -> dict[str, Any]:
        """Plays the match, and saves its games to those files as well as to --out."""
        destinations = [out, *files] if out else files
        report = play_and_report(agents, terms, seed, test, workers, destinations)
        if json:
            print_json(report)
        else:
            _print_report(report)
        return report

    if project and track:
        tracked_match(project, f"{a} vs {b}", game, {"seed": seed, **terms.model_dump()}, play)
        notice(sync(project))
    else:
        play()


def _print_report(report: dict[str, Any]) -> None:
    from noughts.evaluate.sampled.statistics import elo_text

    print("{a} against {b}, {game}".format_map(report))
    print("{wins} wins, {draws} draws, {losses} losses".format_map(report), end="")
    print(" in {games} games, {distinct_games} of them distinct".format_map(report))
    print(
        "Score {score:.1%} (95% interval: {score_low:.1%} to {score_high:.1%})".format_map(report)
    )
    elo, low, high = (elo_text(report[key]) for key in ("elo", "elo_low", "elo_high"))
    print(f"Elo {elo} (95% interval: {low} to {high})")
    for note in report["notes"]:
        print(note)
    for forfeit in report["forfeits"]:
        print("Game {game}: {player} as {reason}".format_map(forfeit))
        for line in (forfeit["stderr"] or "").splitlines()[-3:]:
            print(f"    {line!r}")
