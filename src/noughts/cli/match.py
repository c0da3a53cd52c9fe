"""The `match` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from noughts.cli.options import (
    Adapter,
    Add,
    Force,
    Json,
    Margin,
    MaybeGame,
    MoveTime,
    Openings,
    Seed,
    StartUp,
    Stderr,
    TimeBank,
    Timeout,
    Trust,
    Workers,
    print_json,
)
from noughts.support.errors import NoughtsError
from noughts.support.text import for_a_terminal

if TYPE_CHECKING:
    from noughts.evaluate.sampled.statistics import Sprt

_SIDE = "An agent, or an outside program such as 'codingame:./bot'. NAME=AGENT names it."
_STOPPING = "Stopping early"
_LEAST_ERROR_RATE = 1e-9


def match(
    context: typer.Context,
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
        float | None,
        typer.Option(help="A's lead if it is no better: by default 0.", rich_help_panel=_STOPPING),
    ] = None,
    elo1: Annotated[
        float | None,
        typer.Option(help="A's lead if it is better: by default 20.", rich_help_panel=_STOPPING),
    ] = None,
    alpha: Annotated[
        float | None,
        typer.Option(help="The chance of a false gain: 0.05.", rich_help_panel=_STOPPING),
    ] = None,
    beta: Annotated[
        float | None,
        typer.Option(help="The chance of a missed gain: 0.05.", rich_help_panel=_STOPPING),
    ] = None,
    seed: Seed = 1,
    adapter: Adapter = None,
    timeout: Timeout = None,
    trust: Trust = False,
    workers: Workers = None,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Save the games here.")] = None,
    add: Add = None,
    force: Force = False,
    stderr: Stderr = None,
    track: Annotated[bool, typer.Option("--track", help="Add a run to MLflow.")] = False,
    json: Json = False,
) -> None:
    """Play a match, and give A's score and Elo with 95% intervals."""
    from noughts.agents.protocols.contests import contests_game
    from noughts.agents.terms import Terms
    from noughts.cli.league import admit, game_of, require_agents
    from noughts.cli.players import Player, builds_of, make_log_folder
    from noughts.cli.recognising import require_replaceable_games
    from noughts.evaluate.sampled.league import League, read_league
    from noughts.evaluate.sampled.match_report import play_and_report
    from noughts.evaluate.sampled.saving import claimed
    from noughts.experiment.project import Project
    from noughts.parallel.processes import adopt_orphans
    from noughts.support.progress import notice
    from noughts.support.settings import validate
    from noughts.tracking.sync import sync, tracked_match

    if add and (out or track or a == b):
        raise NoughtsError("--add takes two different players, and neither --out nor --track.")
    context.with_resource(claimed(add or out))
    league = read_league(add) if add else League()
    if move_time is None and time_bank is None:
        move_time, time_bank = league.own_clock()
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
    test = _sequential_test(sprt, {"elo0": elo0, "elo1": elo1, "alpha": alpha, "beta": beta})
    if out:
        require_replaceable_games(out, force=force)
    if games % 2:
        notice(f"Games come in pairs, so {games + 1} are played.")
    project = Project.find() if track else Project.nearest()
    players = [Player.parse(side, adapter, timeout) for side in (a, b)]
    if a != b and players[0].name == players[1].name:
        raise NoughtsError(f"Two different players are both called {players[0].name}. Rename one.")
    require_agents(players, league, project)
    game = (
        game_of(league, game) or contests_game([player.spec for player in players]) or "tictactoe"
    )
    adopt_orphans()
    agents = [player.load(game, project) for player in players]
    builds = builds_of(players, project)
    if add:
        admit(league, add, terms, builds, force=force)
    make_log_folder(stderr, players)

    def play(*files: Path) -> dict[str, Any]:
        """Plays the match, and saves its games to those files as well as to the user's."""
        users_file = add or out
        report = play_and_report(
            agents,
            terms,
            seed,
            test,
            workers,
            [users_file, *files] if users_file else files,
            league=league if add else None,
            builds=builds,
            logs=stderr,
        )
        if json:
            print_json(report)
        else:
            print_report(report)
        return report

    if project and track:
        title = f"{players[0].name} vs {players[1].name}"
        tracked_match(project, title, game, {"seed": seed, **terms.model_dump()}, play)
        notice(sync(project))
    else:
        play()


def _sequential_test(is_wanted: bool, options: dict[str, float | None]) -> "Sprt | None":
    from noughts.evaluate.sampled.statistics import Sprt

    given = {name: value for name, value in options.items() if value is not None}
    if not is_wanted:
        if given:
            raise NoughtsError(f"--{next(iter(given))} does nothing without --sprt. Add that.")
        return None
    test = Sprt(**({"elo0": 0.0, "elo1": 20.0} | given))
    if not -1000 <= test.elo0 < test.elo1 <= 1000:
        raise NoughtsError("--elo0 must be less than --elo1, and both within 1000 of 0.")
    if not all(_LEAST_ERROR_RATE <= rate < 0.5 for rate in (test.alpha, test.beta)):
        raise NoughtsError(
            f"--alpha and --beta are chances of error, from {_LEAST_ERROR_RATE:g} to below 0.5. "
            "For 5%, write 0.05."
        )
    return test


def print_report(report: dict[str, Any]) -> None:
    """Prints a match's result for a person to read."""
    from noughts.evaluate.sampled.statistics import elo_text
    from noughts.support.text import interval_text

    print(for_a_terminal("{a} against {b}, {game}".format_map(report)))
    print("{wins} wins, {draws} draws, {losses} losses".format_map(report), end="")
    print(" in {games} games, {distinct_games} of them distinct".format_map(report))
    interval = interval_text(report["score_low"], report["score_high"])
    print(f"Score {report['score']:.1%} (95% interval: {interval})")
    elo, low, high = (elo_text(report[key]) for key in ("elo", "elo_low", "elo_high"))
    print(f"Elo {elo} (95% interval: {low} to {high})")
    for note in report["notes"]:
        print(for_a_terminal(note))
    for forfeit in report["forfeits"]:
        print(for_a_terminal("Game {game}: {player} as {reason}".format_map(forfeit)))
        for line in (forfeit["stderr"] or "").splitlines()[-3:]:
            print(f"    {line!r}")
