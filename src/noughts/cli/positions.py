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
    from noughts.terminal import drawing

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
        print(drawing.ending(position))
    else:
        print(f"{position.mover.upper()} to move. {agent} plays {seen.move}.")
        print(drawing.figures(seen))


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
