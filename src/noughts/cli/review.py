"""The `review` command."""

import functools
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from noughts.cli.options import Json, print_json, print_table
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError
from noughts.support.text import for_a_terminal

_RESULTS = {1: "win", 0: "draw", -1: "loss"}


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
    from noughts.datasets.readers.game_list import saved_games
    from noughts.evaluate.review import review_game
    from noughts.games.game import new_game
    from noughts.parallel.threads import default_workers, ordered_map
    from noughts.support.progress import progress

    records = list(saved_games(file, game))
    if not records:
        raise NoughtsError(f"{file} has no games.")
    for number, record in enumerate(records, start=1):
        try:
            records[number - 1] = replace(
                record, result=new_game(record.game, moves=record.moves).result or record.result
            )
        except NoughtsError as error:
            raise NoughtsError(f"{file}, game {number} breaks the rules. {error}") from None
    reviewed = ordered_map(
        functools.partial(review_game, simulations, threshold), records, default_workers()
    )
    games: list[dict[str, Any]] = []
    for record, found in zip(records, progress(reviewed, "Reviewing", len(records)), strict=True):
        facts = {
            key: getattr(record, key) for key in ("game", "x", "o", "result", "forfeit", "moves")
        }
        games.append({"number": len(games) + 1, **facts, **asdict(found)})
    if json:
        print_json({"games": games})
        return
    print("Values are for the player: exact as win, draw or loss, and else estimates from -1 to 1.")
    for one in games:
        _print_game(one)


def _print_game(game: dict[str, Any]) -> None:
    ending = {None: "unfinished", "draw": "a draw"}.get(
        game["result"], f"{str(game['result']).upper()} won"
    )
    forfeit = f" by forfeit: {game['forfeit']}" if game["forfeit"] else ""
    print(
        "\n"
        + for_a_terminal(
            f"Game {game['number']}: {game['x']} (X) against {game['o']} (O), {ending}{forfeit}"
        )
    )
    if not game["mistakes"]:
        print("No mistake was found.")
        return

    def row(mistake: dict[str, Any]) -> list[object]:
        played, best = (
            _RESULTS[mistake[key]] if mistake["exact"] else f"{mistake[key]:+.2f}"
            for key in ("value", "best_value")
        )
        remark = "lost the game" * (mistake["ply"] == game["lost_at"])
        return [
            mistake["ply"],
            mistake["seat"].upper(),
            mistake["move"],
            played,
            mistake["best"],
            best,
            remark,
        ]

    print_table(["ply", "by", "played", "value", "best", "value", ""], map(row, game["mistakes"]))
