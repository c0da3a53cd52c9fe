"""A tournament's result: as JSON, as a table and as a page."""

from pathlib import Path
from typing import Any

from noughts.cli.options import print_table
from noughts.evaluate.sampled.statistics import elo_text
from noughts.evaluate.standings import Standings
from noughts.games.registry import GameName
from noughts.support.files import write_text
from noughts.support.progress import notice
from noughts.support.text import for_a_terminal

PAGE = "tournament.html"


def result_of(standings: Standings, game: GameName, games: int) -> dict[str, Any]:
    """Gives what `--json` prints. `games` were asked for between every two players."""
    ranking = standings.ranking.assign(score=standings.cross_table.mean(axis=1))
    return {
        "game": game,
        "games": games,
        "played": standings.played,
        "players": ranking.rename_axis("name").reset_index().to_dict("records"),
        "matches": [row.dropna().to_dict() for _, row in standings.pairings.iterrows()],
        "anchor": standings.anchor,
        "notes": list(standings.notes),
    }


def _is_even(result: dict[str, Any]) -> bool:
    """Says whether every two players met, in just the number of games that was asked for."""
    players = len(result["players"])
    lengths = [match["games"] for match in result["matches"]]
    return lengths == [result["games"]] * (players * (players - 1) // 2)


def write_page(result: dict[str, Any], standings: Standings, path: Path) -> None:
    from noughts.classroom.pages import render_page

    scores = {name: row.dropna().to_dict() for name, row in standings.cross_table.iterrows()}
    page = render_page(PAGE, **result, is_even=_is_even(result), scores=scores, elo_text=elo_text)
    write_text(path, page)
    notice(for_a_terminal(f"Wrote {path}."))


def print_result(result: dict[str, Any]) -> None:
    def interval(row: dict[str, Any]) -> str:
        if row["name"] == result["anchor"]:
            return "the anchor"
        return f"{elo_text(row['elo_low'])} to {elo_text(row['elo_high'])}"

    total = sum(match["games"] for match in result["matches"])
    if _is_even(result):
        title = f"{result['game']}, {result['games']} games between every two players"
    else:
        title = f"{result['game']}, {total} games"
    if result["played"] != total:
        title += f"; {result['played']} were played now"
    print(f"{title}\n")
    print_table(
        ["rank", "Elo", "95% interval", "score", "games", "forfeits", "late", "player"],
        (
            [
                row["rank"],
                elo_text(row["elo"]),
                interval(row),
                f"{row['score']:.1%}",
                row["games"],
                row["forfeits"],
                row["late_moves"],
                for_a_terminal(row["name"]),
            ]
            for row in result["players"]
        ),
    )
    for note in result["notes"]:
        print(for_a_terminal(note))
    if left_out := result.get("left_out"):
        print(f"Left out: {', '.join(one['name'] for one in left_out)}")
