"""Commands that look at one position."""

from typing import Annotated

import typer

from noughts.cli.options import (
    Agent,
    GameOption,
    Json,
    Moves,
    MoveTime,
    Seed,
    print_json,
    print_table,
)


def analyse(
    agent: Agent,
    game: GameOption = "tictactoe",
    board: Annotated[str | None, typer.Option(help="The cells row by row, as in x.o.x....")] = None,
    moves: Moves = None,
    move_time: MoveTime = None,
    seed: Seed = 1,
    json: Json = False,
) -> None:
    """Show an agent's view of a position."""
    from noughts.arena.analysis import view
    from noughts.arena.games import set_up
    from noughts.arena.spec import Spec
    from noughts.core.project import Project

    position = set_up(game, board, moves)
    seen = view(
        Spec.parse(agent), position, Project.nearest(), move_time and move_time / 1000, seed
    )
    if json:
        facts = {"move": seen.move, "legal": position.legal, "result": position.result}
        print_json({**facts, "moves": seen.moves})
        return
    print(position.diagram(), end="\n\n")
    if position.result is not None:
        print("A draw." if position.result == "draw" else f"{position.result.upper()} has won.")
        return
    print(f"{position.mover.upper()} to move. {agent} plays {seen.move}.")
    columns = list(dict.fromkeys(column for figures in seen.moves.values() for column in figures))
    if columns:
        print("Values are for the mover: 1 wins, 0 draws, -1 loses.\n")
        ranked = sorted(seen.moves.items(), key=lambda item: -(item[1].get("visits") or 0))
        rows = ([move, *(_cell(figures.get(key)) for key in columns)] for move, figures in ranked)
        print_table(["move", *columns], rows)


def _cell(value: float | None) -> str:
    if value is None:
        return "-"
    return str(value) if isinstance(value, int) else f"{value:.3f}"


def perft(
    depth: Annotated[int, typer.Argument(min=0, max=81, help="How many moves.")],
    game: GameOption = "tictactoe",
    moves: Moves = None,
    json: Json = False,
) -> None:
    """Count the sequences of moves of a given length."""
    from noughts.arena import games

    nodes = games.perft(games.set_up(game, moves=moves), depth)
    if json:
        print_json({"game": game, "depth": depth, "nodes": nodes})
    else:
        print(nodes)
