"""The `review` command."""

import functools
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from noughts.cli.options import Json, print_json, print_table
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError
from noughts.support.text import for_a_terminal

if TYPE_CHECKING:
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
    from noughts.parallel.threads import default_workers, ordered_map
    from noughts.support.progress import progress

    records = _legal_games(file, game)
    review_one = functools.partial(review_game, simulations, threshold)
    reviews = ordered_map(review_one, records, default_workers())
    games: list[dict[str, Any]] = []
    for record, found in zip(records, progress(reviews, "Reviewing", len(records)), strict=True):
        tags = {tag: getattr(record, tag) for tag in _SHOWN_TAGS}
        games.append({"number": len(games) + 1, **tags, **asdict(found)})
    if json:
        print_json({"games": games})
        return
    print("Values are for the player: exact as win, draw or loss, and else estimates from -1 to 1.")
    for reviewed in games:
        _print_game(reviewed)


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


def _row(mistake: dict[str, Any], lost_at: int | None) -> list[object]:
    def shown(value: Any) -> str:
        return _RESULTS[value] if mistake["exact"] else f"{value:+.2f}"

    return [
        mistake["ply"],
        mistake["seat"].upper(),
        mistake["move"],
        shown(mistake["value"]),
        mistake["best"],
        shown(mistake["best_value"]),
        "lost the game" if mistake["ply"] == lost_at else "",
    ]
