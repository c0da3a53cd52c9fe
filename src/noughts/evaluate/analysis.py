"""An agent's view of one position, beside the truth where that is known."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from noughts.agents.agent import Agent, View
from noughts.agents.clock import Clock
from noughts.games.catalog import get_game
from noughts.games.game import Position
from noughts.search.minimax import solve

# Alpha-beta is asked only where it is likely to answer within a second or so.
SOLVABLE_FREE_CELLS = 30
SOLVER_STEPS = 5_000_000


def analyse(
    agent: Agent, position: Position, clock: Clock | None, moves: Sequence[str] | None = None
) -> View:
    """Return the agent's move and its figures for each move, with the true values added.

    Given the `moves` that lead to the position, an agent answers as it would in that game.
    """
    if position.result is not None:
        return View(None, {})
    if clock:
        agent.warm_up()
    with closing(agent.fresh(agent.seed)) as player, agent.blamed():
        if moves is not None:
            player.recall(moves, clock)
        view = player.view(position, clock)
    for move, value in true_values(position).items():
        view.moves[move]["true_value"] = value
    return view


def as_dict(position: Position, view: View) -> dict[str, Any]:
    """Return the analysis as `noughts analyse --json` prints it."""
    return {
        "move": view.move,
        "legal": position.legal,
        "result": position.result,
        "moves": view.moves,
    }


def true_values(position: Position) -> dict[str, int]:
    """Return each move's result for the mover under best play, or nothing if it is out of reach."""
    game = get_game(position.game)
    if game.solved:
        values = solve(game.tree).move_value[game.tree.rows[position.board]]
        return {move: int(values[game.actions[move]]) for move in position.legal}
    if position.free_cells > SOLVABLE_FREE_CELLS:
        return {}
    # The solver needs numba, which a solved game does without.
    from noughts.search.alpha_beta import solve_moves

    return solve_moves(position, SOLVER_STEPS) or {}
