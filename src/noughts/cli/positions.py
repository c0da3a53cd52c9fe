"""Commands that look at one position."""

from collections.abc import Sequence
from typing import Annotated

import typer

from noughts.cli.options import (
    Adapter,
    Agent,
    GameOption,
    Json,
    MaybeGame,
    Moves,
    MoveTime,
    Seed,
    Timeout,
    Trust,
    print_json,
)


def analyse(
    agent: Agent,
    game: MaybeGame = None,
    board: Annotated[str | None, typer.Option(help="The cells row by row, as in x.o.x....")] = None,
    moves: Moves = None,
    move_time: MoveTime = None,
    seed: Seed = 1,
    adapter: Adapter = None,
    timeout: Timeout = None,
    trust: Trust = False,
    json: Json = False,
) -> None:
    """Show an agent's view of a position."""
    from noughts.agents.clock import Clock
    from noughts.agents.names import Spec
    from noughts.agents.protocols.contests import contests_game
    from noughts.evaluate import analysis
    from noughts.experiment.lookup import load
    from noughts.experiment.project import Project
    from noughts.games.catalog import new_game
    from noughts.games.game import split_moves
    from noughts.parallel.processes import adopt_orphans
    from noughts.play.endings import ending
    from noughts.terminal import drawing

    spec = Spec.parse(agent, adapter=adapter, timeout=timeout)
    line = split_moves(moves or "")
    if game is None and not _looks_like_tictactoe(board, line):
        game = contests_game([spec])
    game = game or "tictactoe"
    position = new_game(game, board=board, moves=moves)
    adopt_orphans()
    loaded = load(spec, game, Project.nearest()).fresh(seed)
    seen = analysis.analyse(loaded, position, Clock.of(move_time), None if board else line)
    if json:
        print_json(analysis.as_dict(position, seen))
        return
    print(position.diagram(), end="\n\n")
    if position.result is not None:
        print(ending(position))
    else:
        print(f"{position.mover.upper()} to move. {agent} plays {seen.move}.")
        print(drawing.figures(seen))


def _looks_like_tictactoe(board: str | None, moves: Sequence[str]) -> bool:
    """Ultimate has 81 cells, and two digits to a move."""
    if board:
        return len(board) < 81
    return bool(moves) and all(len(move) == 1 for move in moves)


def perft(
    depth: Annotated[int, typer.Argument(min=0, max=81, help="How many moves.")],
    game: GameOption = "tictactoe",
    moves: Moves = None,
    json: Json = False,
) -> None:
    """Count the sequences of moves of a given length."""
    from noughts.games.catalog import new_game
    from noughts.games.perft import perft

    nodes = perft(new_game(game, moves=moves), depth)
    if json:
        print_json({"game": game, "depth": depth, "nodes": nodes})
    else:
        print(nodes)
