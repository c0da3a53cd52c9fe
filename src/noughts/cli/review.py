"""The `review` command."""

import shlex
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from noughts.cli.options import Json, print_json, print_table
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError
from noughts.support.text import for_a_terminal

if TYPE_CHECKING:
    from noughts.evaluate.review import Review
    from noughts.evaluate.review_summary import Chosen
    from noughts.games.record import GameRecord

_RESULTS = {1: "win", 0: "draw", -1: "loss"}
_ENDINGS = {None: "unfinished", "draw": "a draw", "x": "X won", "o": "O won"}
_SHOWN_TAGS = ("game", "x", "o", "result", "forfeit", "moves")


def review(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="Games, as `match --out` saves them.", show_default=False
        ),
    ],
    game: Annotated[GameName | None, typer.Option(help="Of games that don't name theirs.")] = None,
    player: Annotated[
        str | None, typer.Option(metavar="NAME", help="Review only this player's moves.")
    ] = None,
    losses: Annotated[
        bool, typer.Option("--losses", help="Only the games that it lost, or that anybody lost.")
    ] = False,
    simulations: Annotated[
        int, typer.Option(min=1, max=10**9, help="The champion's, where the solver can't reach.")
    ] = 5000,
    threshold: Annotated[
        float, typer.Option(min=0.01, max=2, help="The value, from -1 to 1, that a mistake loses.")
    ] = 0.15,
    json: Json = False,
) -> None:
    """Find the mistakes in saved games, and the move that lost each."""
    from noughts.evaluate.review import review_game
    from noughts.evaluate.review_summary import chosen_games, summary_by_phase
    from noughts.parallel.threads import default_workers, ordered_map
    from noughts.support.progress import progress

    chosen = chosen_games(_legal_games(file, game), player, losses=losses)

    def review_one(one: "Chosen") -> "Review":
        return review_game(simulations, threshold, one.record, one.seats)

    found = ordered_map(review_one, chosen, default_workers())
    reviews = list(zip(chosen, progress(found, "Reviewing", len(chosen)), strict=True))
    games = [_described(one, reviewed, simulations) for one, reviewed in reviews]
    summary = summary_by_phase(reviews)
    if json:
        print_json({"games": games, "summary": summary})
        return
    if not games:
        print(for_a_terminal(f"{player} lost no game." if player else "Nobody lost a game."))
        return
    print("Values are for the player: exact as win, draw or loss, and else estimates from -1 to 1.")
    for described in games:
        _print_game(described)
    if summary:
        _print_summary(summary)


def _described(chosen: "Chosen", review: "Review", simulations: int) -> dict[str, Any]:
    """Gives a game as `--json` prints it, with a command that shows each mistake's position."""
    from noughts.evaluate.review import judge_name, phase_of

    record = chosen.record
    analyse = ["noughts", "analyse", judge_name(record.game, simulations), "--game", record.game]
    mistakes = []
    for mistake in review.mistakes:
        before = " ".join(record.moves[: mistake.ply - 1])
        command = shlex.join(analyse)
        if before:
            # Moves are digits, and double quotes suit every shell.
            command += f' --moves "{before}"'
        phase = phase_of(record.game, mistake.ply)
        mistakes.append({**asdict(mistake), "phase": phase, "command": command})
    tags = {tag: getattr(record, tag) for tag in _SHOWN_TAGS}
    return {"number": chosen.number, **tags, "mistakes": mistakes, "lost_at": review.lost_at}


def _legal_games(file: Path, game: GameName | None) -> "list[GameRecord]":
    """Reads the games, and gives each the result that its moves lead to, if they reach one."""
    from noughts.datasets.readers.game_list import saved_games
    from noughts.games.catalog import new_game

    records = []
    for number, record in enumerate(saved_games(file, game), start=1):
        try:
            end = new_game(record.game, moves=record.moves)
        except NoughtsError as error:
            raise NoughtsError(f"{file}, game {number} breaks the rules. {error}") from None
        records.append(replace(record, result=end.result or record.result))
    if not records:
        raise NoughtsError(f"{file} has no games.")
    return records


def _print_game(game: dict[str, Any]) -> None:
    ending = _ENDINGS.get(game["result"], str(game["result"]))
    title = f"Game {game['number']}: {game['x']} (X) against {game['o']} (O), {ending}"
    if game["forfeit"]:
        title += f" by forfeit: {game['forfeit']}"
    print(f"\n{for_a_terminal(title)}")
    if not game["mistakes"]:
        print("No mistake was found.")
        return
    rows = [_row(mistake, game["lost_at"]) for mistake in game["mistakes"]]
    print_table(["ply", "by", "played", "value", "best", "value", ""], rows)
    for mistake in game["mistakes"]:
        print(f"Ply {mistake['ply']}: {mistake['command']}")


def _print_summary(summary: list[dict[str, Any]]) -> None:
    print("\nBy phase. The cost is the value that its mistakes gave away, for each move.")
    header = ["phase", "moves", "mistakes", "cost", "games lost", "player"]
    rows = [
        [
            row["phase"],
            row["moves"],
            row["mistakes"],
            f"{row['cost_per_move']:.3f}",
            row["games_lost"],
            for_a_terminal(row["player"]),
        ]
        for row in summary
    ]
    print_table(header, rows)


def _row(mistake: dict[str, Any], lost_at: int | None) -> list[object]:
    def shown(value: Any) -> str:
        return _RESULTS[value] if mistake["exact"] else f"{value:+z.2f}"

    return [
        mistake["ply"],
        mistake["seat"].upper(),
        mistake["move"],
        shown(mistake["value"]),
        mistake["best"],
        shown(mistake["best_value"]),
        "lost the game" if mistake["ply"] == lost_at else "",
    ]
