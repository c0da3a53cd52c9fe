"""The `grade` command."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from noughts.apps.cli.options import Adapter, Json, print_json, print_table
from noughts.games.registry import SOLVED, GameName
from noughts.runtime.errors import NoughtsError
from noughts.runtime.progress import notice
from noughts.runtime.text import for_a_terminal

if TYPE_CHECKING:
    from noughts.experiment.project import Project

_RESULTS = {1: "a win", 0: "a draw", -1: "a loss"}


def grade(
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT...",
            help="A name, a file, a program, or a class's folder. Several give a CSV row each.",
            show_default=False,
        ),
    ],
    adapter: Adapter = None,
    out: Annotated[
        Path | None, typer.Option(file_okay=False, metavar="DIR", help="Write a page for each.")
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option(min=0.1, max=86_400, help="CPU seconds for each file: by default 300."),
    ] = None,
    game: Annotated[
        GameName | None, typer.Option(help="Ultimate is graded by games and solved endgames.")
    ] = None,
    games: Annotated[int, typer.Option(min=1, help="In Ultimate, against each baseline.")] = 20,
    json: Json = False,
) -> None:
    """Grade agents: in tic-tac-toe, exactly."""
    from noughts.agents.names import Spec
    from noughts.guests.sources import adapter_file
    from noughts.evaluate.method import method
    from noughts.experiment.lookup import games_of, load
    from noughts.experiment.project import Project
    from noughts.runtime.processes import adopt_orphans

    project, options = Project.nearest(), {"adapter": adapter, "timeout": timeout}
    if adapter:
        adapter_file(adapter)
    adopt_orphans()
    if len(agents) > 1 or _is_a_class(agents[0], project) or out:
        if game not in (None, *SOLVED):
            raise NoughtsError(f"Grade one agent at a time in {game}, or use `noughts tournament`.")
        _mark(agents, project, options, out, json)
        return
    spec = (
        Spec.of_file(agents[0], **options)
        if _is_a_file(agents[0], project)
        else Spec.parse(agents[0], **options)
    )
    if spec.contest and not game:
        game = min(games_of(spec, project), key=lambda one: one not in SOLVED)
        notice(f"Grading it at {game}. --game chooses another.")
    agent = load(spec, game or "tictactoe", project)
    card = {"agent": agents[0], **method(agent.game, "measures").report_card(agent, games, "xo")}
    if card.get("answered_rate") != 0:
        (print_json if json else _print_card if agent.game in SOLVED else _print_measures)(card)
    if "error" in card:
        message = f"{agents[0]} {card['error'].removeprefix('It ')}"
        # With an adapter it is a student's work that is marked, and its faults are the result.
        if not (spec.adapter and card["answered_rate"]):
            raise NoughtsError(message)
        notice(message)


def _is_a_file(text: str, project: "Project | None") -> bool:
    from noughts.experiment.lookup import names

    return bool(text) and text not in names(project) and os.path.exists(text)  # noqa: PTH110


def _is_a_class(text: str, project: "Project | None") -> bool:
    from noughts.agents.store import is_stored

    path = Path(text)
    return _is_a_file(text, project) and (
        path.suffix.lower() == ".zip" or (path.is_dir() and not is_stored(path))
    )


def _mark(
    agents: list[str],
    project: "Project | None",
    options: dict[str, Any],
    out: Path | None,
    json: bool,
) -> None:
    from noughts.agents.names import Spec
    from noughts.apps.classroom import marking, pages
    from noughts.apps.classroom.students import Student, students_in

    if out:
        out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        students = []
        for at, text in enumerate(agents):
            if _is_a_class(text, project):
                students += students_in(Path(text), Path(scratch, str(at)), options["adapter"], out)
            else:
                spec = Spec.of_file(text) if _is_a_file(text, project) else Spec.parse(text)
                students.append(Student(Path(spec.name).stem if spec.file else text, spec))
        marks = marking.mark_all(students, project, **options, quiet=True)
    if out:
        pages.write_pages(marks, out)
        notice(f"Wrote {len(marks)} pages and grades.csv to {out}.")
    print_json([mark.row for mark in marks]) if json else print(marking.as_csv(marks), end="")


def _print_card(card: dict[str, Any]) -> None:
    print(for_a_terminal(f"{card['agent']}: {card['optimal_move_rate']:.2%} optimal moves"))
    if not card["exact"]:
        print("Its answers vary, so this grade is sampled. A very rare move may be missing.")
    if "note" in card:
        print(card["note"])
    if "error" in card:
        print(f"It answered {card['answered_rate']:.2%} of positions, and loses in the others.")
    print()
    print_table(
        ["against", "as", "win", "draw", "loss"],
        (
            [opponent, seat.upper()]
            + [f"{card[f'{end}_rate_{seat}{suffix}']:.2%}" for end in ("win", "draw", "loss")]
            for opponent, suffix in (("random", ""), ("perfect", "_vs_perfect"))
            for seat in "xo"
        ),
    )
    print()
    for seat in "xo":
        worst, game = _RESULTS[card[f"worst_case_{seat}"]], card[f"worst_game_{seat}"]
        print(f"Worst case as {seat.upper()}: {worst}, as in the game {game}")
    print("Optimal moves by ply:", *(f"{rate:.0%}" for rate in card["optimal_move_rate_by_ply"]))
    slower = f" (and {card['slower_win_rate']:.2%} only won more slowly)" * (
        card["slower_win_rate"] > 1e-9
    )
    print(f"Wins thrown away: {card['thrown_win_rate']:.2%}{slower}")
    harmless = card["missed_block_rate"] - card["costly_missed_block_rate"]
    anyway = f" (and {harmless:.2%} in games that were lost anyway)" * (harmless > 1e-9)
    print(f"Missed blocks that lose: {card['costly_missed_block_rate']:.2%}{anyway}")
    print(f"Occupied cells picked before masking: {card['illegal_pick_rate']:.2%}")


def _print_measures(card: dict[str, Any]) -> None:
    print(f"{card['agent']}: this game is not solved, so its grade is sampled.\n")
    opponents = [key.removesuffix("/score") for key in card if key.endswith("/score")]
    print_table(
        ["against", "games", "score", "95% interval"],
        (
            [
                at.removeprefix("vs_"),
                card[f"{at}/games"],
                f"{card[f'{at}/score']:.1%}",
                f"{card[f'{at}/score_low']:.1%} to {card[f'{at}/score_high']:.1%}",
            ]
            for at in opponents
        ),
    )
    if "endgames/optimal_move_rate" in card:
        rate, chance = card["endgames/optimal_move_rate"], card["endgames/optimal_by_chance"]
        print(f"\nOptimal moves in solved endgames: {rate:.1%}, and {chance:.1%} by chance")
    else:
        print("\nIt ignores the moves on offer, so it can't be set up in the solved endgames.")
