"""The `tournament` command."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from noughts.cli.grade import is_a_class
from noughts.cli.options import (
    Adapter,
    Add,
    AssignmentFile,
    Force,
    Json,
    Margin,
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
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice
from noughts.support.text import for_a_terminal

if TYPE_CHECKING:
    from noughts.classroom.assignment import Assignment
    from noughts.classroom.ranking import Lineup
    from noughts.evaluate.sampled.league import League


def tournament(
    context: typer.Context,
    players: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="A B C...",
            help="Agents, programs or NAME=AGENT, and the first is rated 0. Or a class's folder.",
            show_default=False,
        ),
    ] = None,
    add: Add = None,
    game: Annotated[GameName | None, typer.Option(help="By default, the players' own.")] = None,
    games: Annotated[
        int | None,
        typer.Option(min=1, help="Between every two players: 100, or fewer in a large class."),
    ] = None,
    openings: Openings = "random",
    move_time: MoveTime = None,
    time_bank: TimeBank = None,
    start_up: StartUp = 5000,
    margin: Margin = 100,
    seed: Seed = 1,
    adapter: Adapter = None,
    timeout: Timeout = None,
    assignment: AssignmentFile = None,
    trust: Trust = False,
    workers: Workers = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A file for the games. For a class, a folder for them and a page."),
    ] = None,
    force: Force = False,
    stderr: Stderr = None,
    json: Json = False,
) -> None:
    """Play a round robin, and give each player's Elo with a 95% interval."""
    from noughts.agents.terms import Terms, require_few_enough
    from noughts.classroom.assignment import Assignment
    from noughts.cli.league import admit, game_of, require_agents
    from noughts.cli.players import Player, builds_of, make_log_folder
    from noughts.cli.standings import PAGE, print_result, result_of, write_page
    from noughts.evaluate.sampled.league import League, read_league
    from noughts.evaluate.sampled.saving import claimed
    from noughts.evaluate.sampled.tournament import round_robin
    from noughts.experiment.lookup import shared_game
    from noughts.experiment.project import Project
    from noughts.games.record import GAMES_FILE
    from noughts.parallel.processes import adopt_orphans
    from noughts.support.settings import validate

    texts = players or []
    project = Project.nearest()
    is_class = len(texts) == 1 and is_a_class(texts[0], project)
    if assignment and not is_class:
        raise NoughtsError("--assignment is for a class's folder.")
    if out:
        _check_out(out, is_class=is_class, adding=add is not None, force=force)
    games_file = add or (out / GAMES_FILE if out and is_class else out)
    # With no players it only reads the file, which it may do while another run adds to it.
    if texts:
        context.with_resource(claimed(games_file))
    league = read_league(add) if add else League()
    if move_time is None and time_bank is None:
        move_time, time_bank = league.own_clock()
    given = {
        "games": games or 100,
        "openings": openings,
        "move_time": move_time,
        "time_bank": time_bank,
        "start_up": start_up,
        "margin": margin,
    }
    terms = validate(given, "tournament", Terms)
    require_few_enough(len(texts), terms.games)
    named = [] if is_class else [Player.parse(text, adapter, timeout) for text in texts]
    if not is_class:
        _check_names([player.name for player in named], league)
    require_agents(named, league, project)
    if terms.games % 2:
        notice(f"Games come in pairs, so {terms.games + 1} are played in each match.")
    game = game_of(league, game)

    adopt_orphans()
    with ExitStack() as stack:
        if is_class:
            task = Assignment.read(assignment) if assignment else Assignment()
            task = task.overridden(game=game, adapter=adapter, timeout=timeout)
            game = task.game
            lineup = _class_lineup(Path(texts[0]), task, games, out, stack)
            terms = terms.model_copy(update={"games": games or lineup.games})
            agents = lineup.agents
            anchor = None
        else:
            game = game or shared_game([player.spec for player in named], project)
            lineup = None
            agents = [player.load(game, project) for player in named]
            anchor = named[0].name if named else league.players[0]
        builds = builds_of(named, project)
        if add and texts:
            admit(league, add, terms, builds, force=force)
        make_log_folder(stderr, named)
        standings = round_robin(
            agents,
            terms,
            anchor,
            seed,
            games_file,
            league=league if add else None,
            builds=builds,
            workers=workers,
            logs=stderr,
        )

    games_in_pairs = terms.games + terms.games % 2
    result = result_of(standings, game, games_in_pairs)
    if lineup:
        result["left_out"] = [
            {"name": student, "reason": reason} for student, reason in lineup.left_out.items()
        ]
        result["notes"] += lineup.notes
    if lineup and out:
        write_page(result, standings, out / PAGE)
    if json:
        print_json(result)
    else:
        print_result(result)


def _check_names(names: list[str], league: "League") -> None:
    """Refuses players who could not all be rated against each other and the league's own."""
    has_repeats = len(set(names)) < len(names)
    if has_repeats or (len(names) < 2 and not league.players):
        raise NoughtsError(
            "Name at least two players, and each only once. Or give a class's folder."
        )
    if names and league.players and set(names).isdisjoint(league.players):
        # A file may come from anybody, so a name in it is never run as a command.
        raise NoughtsError(
            for_a_terminal(
                f"To rate {names[0]} in this league, also name one of its players for it to meet, "
                f"as NAME=AGENT: {', '.join(league.players[:10])}."
            )
        )


def _check_out(out: Path, *, is_class: bool, adding: bool, force: bool) -> None:
    from noughts.classroom.pages import PAGES
    from noughts.cli.recognising import require_replaceable_games
    from noughts.cli.standings import PAGE
    from noughts.games.record import GAMES_FILE
    from noughts.support.overwriting import require_replaceable

    if adding and not is_class:
        raise NoughtsError("--add saves the new games in its own file, so leave out --out.")
    if out.exists() and out.is_dir() != is_class:
        wanted = "folder" if is_class else "file"
        raise NoughtsError(f"--out should be a {wanted}, and {out} is not.")
    if is_class:
        if not adding:
            require_replaceable_games(out / GAMES_FILE, force=force)
        require_replaceable(out / PAGE, PAGES.is_ours, force=force)
    else:
        require_replaceable_games(out, force=force)


def _class_lineup(
    handed: Path, task: "Assignment", games: int | None, out: Path | None, stack: ExitStack
) -> "Lineup":
    from noughts.agents.terms import require_few_enough
    from noughts.classroom.entries import class_entries
    from noughts.classroom.ranking import line_up

    if len(task.seats) < 2:
        raise NoughtsError(
            "A tournament needs agents for both seats, but the assignment has one. "
            "`noughts grade` ranks such a class by its grades."
        )
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    entries = class_entries(handed, scratch, task, out)
    require_few_enough(len(entries), games or 0)
    lineup = line_up(entries, stack)
    for student, reason in lineup.left_out.items():
        notice(for_a_terminal(f"{student} is left out. {reason.splitlines()[0]}"))
    if len(lineup.agents) < 2:
        raise NoughtsError(f"A tournament needs two agents that play, and {handed} has fewer.")
    return lineup
