"""The `tournament` command."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from noughts.cli.grade import is_a_class
from noughts.cli.options import (
    Adapter,
    AssignmentFile,
    Force,
    Json,
    Margin,
    MoveTime,
    Openings,
    Seed,
    StartUp,
    TimeBank,
    Timeout,
    Trust,
    print_json,
    print_table,
)
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice
from noughts.support.text import for_a_terminal

if TYPE_CHECKING:
    from noughts.classroom.assignment import Assignment
    from noughts.classroom.ranking import Lineup
    from noughts.evaluate.standings import Standings

PAGE = "tournament.html"


def tournament(
    players: Annotated[
        list[str],
        typer.Argument(
            metavar="A B C...",
            help="Agents or outside programs, of which the first is rated 0. Or a class's folder.",
            show_default=False,
        ),
    ],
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
    out: Annotated[
        Path | None,
        typer.Option(help="A file for the games. For a class, a folder for them and a page."),
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Play a round robin, and give each player's Elo with a 95% interval."""
    from noughts.agents.names import Spec
    from noughts.agents.terms import Terms
    from noughts.classroom.assignment import Assignment
    from noughts.evaluate.sampled.tournament import round_robin
    from noughts.experiment.lookup import load, shared_game
    from noughts.experiment.project import Project
    from noughts.games.record import GAMES_FILE
    from noughts.parallel.processes import adopt_orphans
    from noughts.support.settings import validate

    project = Project.nearest()
    is_class = len(players) == 1 and is_a_class(players[0], project)
    has_repeats = len(set(players)) < len(players)
    if not is_class and (len(players) < 2 or has_repeats):
        raise NoughtsError(
            "Name at least two players, and each only once. Or give a class's folder."
        )
    if assignment and not is_class:
        raise NoughtsError("--assignment is for a class's folder.")
    if out:
        _check_out(out, is_class=is_class, force=force)
    given = {
        "games": games or 100,
        "openings": openings,
        "move_time": move_time,
        "time_bank": time_bank,
        "start_up": start_up,
        "margin": margin,
    }
    terms = validate(given, "tournament", Terms)
    if terms.games % 2:
        notice(f"Games come in pairs, so {terms.games + 1} are played in each match.")

    adopt_orphans()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if is_class:
            task = Assignment.read(assignment) if assignment else Assignment()
            task = task.overridden(game=game, adapter=adapter, timeout=timeout)
            lineup = _class_lineup(Path(players[0]), scratch, task, out, stack)
            terms = terms.model_copy(update={"games": games or lineup.games})
            agents = lineup.agents
            anchor = None
            games_file = (out or scratch) / GAMES_FILE
        else:
            specs = [Spec.parse(player, adapter=adapter, timeout=timeout) for player in players]
            game = game or shared_game(specs, project)
            lineup = None
            agents = [load(spec, game, project) for spec in specs]
            anchor = players[0]
            games_file = out or scratch / GAMES_FILE
        standings = round_robin(agents, terms, anchor, seed, games_file)

    games_in_pairs = terms.games + terms.games % 2
    result = _result(standings, agents[0].game, games_in_pairs)
    if lineup:
        result["left_out"] = [
            {"name": student, "reason": reason} for student, reason in lineup.left_out.items()
        ]
        result["notes"] += lineup.notes
    if lineup and out:
        _write_page(result, standings, out / PAGE)
    if json:
        print_json(result)
    else:
        _print(result)


def _check_out(out: Path, *, is_class: bool, force: bool) -> None:
    from noughts.classroom.pages import PAGES
    from noughts.cli.recognising import is_our_games_file
    from noughts.games.record import GAMES_FILE
    from noughts.support.overwriting import require_replaceable

    if out.exists() and out.is_dir() != is_class:
        wanted = "folder" if is_class else "file"
        raise NoughtsError(f"--out should be a {wanted}, and {out} is not.")
    if is_class:
        require_replaceable(out / GAMES_FILE, is_our_games_file, force=force)
        require_replaceable(out / PAGE, PAGES.is_ours, force=force)
    else:
        require_replaceable(out, is_our_games_file, force=force)


def _class_lineup(
    handed: Path, scratch: Path, task: "Assignment", out: Path | None, stack: ExitStack
) -> "Lineup":
    from noughts.classroom.entries import class_entries
    from noughts.classroom.ranking import line_up

    if len(task.seats) < 2:
        raise NoughtsError(
            "A tournament needs agents for both seats, but the assignment has one. "
            "`noughts grade` ranks such a class by its grades."
        )
    lineup = line_up(class_entries(handed, scratch, task, out), stack)
    for student, reason in lineup.left_out.items():
        notice(for_a_terminal(f"{student} is left out. {reason.splitlines()[0]}"))
    if len(lineup.agents) < 2:
        raise NoughtsError(f"A tournament needs two agents that play, and {handed} has fewer.")
    return lineup


def _result(standings: "Standings", game: GameName, games: int) -> dict[str, Any]:
    ranking = standings.ranking.assign(score=standings.cross_table.mean(axis=1))
    return {
        "game": game,
        "games": games,
        "players": ranking.rename_axis("name").reset_index().to_dict("records"),
        "matches": [row.dropna().to_dict() for _, row in standings.pairings.iterrows()],
        "anchor": standings.anchor,
        "notes": list(standings.notes),
    }


def _write_page(result: dict[str, Any], standings: "Standings", path: Path) -> None:
    from noughts.classroom.pages import render_page
    from noughts.evaluate.sampled.statistics import elo_text
    from noughts.support.files import write_text

    scores = standings.cross_table.to_dict("index")
    write_text(path, render_page(PAGE, **result, scores=scores, elo_text=elo_text))
    notice(for_a_terminal(f"Wrote {path}."))


def _print(result: dict[str, Any]) -> None:
    from noughts.evaluate.sampled.statistics import elo_text

    def interval(row: dict[str, Any]) -> str:
        if row["name"] == result["anchor"]:
            return "the anchor"
        return f"{elo_text(row['elo_low'])} to {elo_text(row['elo_high'])}"

    print(f"{result['game']}, {result['games']} games between every two players\n")
    print_table(
        ["rank", "Elo", "95% interval", "score", "forfeits", "player"],
        (
            [
                row["rank"],
                elo_text(row["elo"]),
                interval(row),
                f"{row['score']:.1%}",
                row["forfeits"],
                row["name"],
            ]
            for row in result["players"]
        ),
    )
    for note in result["notes"]:
        print(note)
    if left_out := result.get("left_out"):
        print(f"Left out: {', '.join(one['name'] for one in left_out)}")
