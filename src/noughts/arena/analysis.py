"""An agent's view of one position."""

from dataclasses import asdict, dataclass

from noughts.arena import agents, games
from noughts.arena.spec import Spec
from noughts.core.clock import Clock
from noughts.core.games import Position
from noughts.core.players import RandomPlayer
from noughts.core.project import Project
from noughts.tictactoe.solver import solved_game

# The solver is asked only where it is likely to answer within a second or so.
SOLVABLE_FREE_CELLS = 30
SOLVER_STEPS = 10_000_000


@dataclass(frozen=True)
class View:
    move: str | None
    moves: dict[str, dict[str, float | None]]
    """Figures for each legal move, from the mover's side. `true_value` is the solver's."""


def view(
    spec: Spec, position: Position, project: Project | None, seconds: float | None, seed: int
) -> View:
    agents.require_game(spec, position.game, project)
    if position.game == "tictactoe":
        return _table_view(spec, position, project)
    return _search_view(spec, position, project, seconds, seed)


def _table_view(spec: Spec, position: Position, project: Project | None) -> View:
    policy, row = agents.load_policy(spec, project), games.row_of(position)
    moves: dict[str, dict[str, float | None]] = {}
    for move in position.legal:
        at = row, int(move)
        moves[move] = {"probability": float(policy.probabilities[at])}
        if policy.scores is not None:
            moves[move][policy.scores_are.removesuffix("s")] = float(policy.scores[at]) + 0.0
        moves[move]["true_value"] = int(solved_game().move_value[at])
    return View(str(policy.probabilities[row].argmax()) if moves else None, moves)


def _search_view(
    spec: Spec, position: Position, project: Project | None, seconds: float | None, seed: int
) -> View:
    from noughts.ultimate.agent import warm_up
    from noughts.ultimate.position import Ultimate
    from noughts.ultimate.solver import solve_moves

    assert isinstance(position, Ultimate)
    agent = None if spec.name == "random" else agents.load_search(spec, position.game, project)
    if position.result is not None:
        return View(None, {})
    moves: dict[str, dict[str, float | None]] = {move: {} for move in position.legal}
    if agent is None:
        chosen = RandomPlayer(seed).choose(position, None)
    else:
        warm_up()
        player = agent.new_player(seed)
        chosen = player.choose(position, Clock(seconds, seconds) if seconds else None)
        moves |= {move: asdict(report) for move, report in player.searcher.reports().items()}
    if position.free_cells <= SOLVABLE_FREE_CELLS:
        for move, value in (solve_moves(position, SOLVER_STEPS) or {}).items():
            moves[move]["true_value"] = value
    return View(chosen, moves)
