"""Commands that look at one position."""

from typing import Annotated

import typer

from noughts.apps.cli.options import Agent, GameOption, Json, Moves, MoveTime, Seed, print_json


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
    from noughts.agents.clock import Clock
    from noughts.agents.names import Spec
    from noughts.apps.terminal import drawing
    from noughts.evaluate import analysis
    from noughts.experiment.lookup import load
    from noughts.experiment.project import Project
    from noughts.games.game import new_game

    position = new_game(game, board=board, moves=moves)
    loaded = load(Spec.parse(agent), game, Project.nearest()).fresh(seed)
    seen = analysis.analyse(loaded, position, Clock.of(move_time))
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
    from noughts.games.game import new_game
    from noughts.games.perft import perft

    nodes = perft(new_game(game, moves=moves), depth)
    if json:
        print_json({"game": game, "depth": depth, "nodes": nodes})
    else:
        print(nodes)
