"""Each classic recipe beside its repair."""

from dataclasses import dataclass

from noughts.report.lab import Lab
from noughts.report.result import Result
from noughts.report.wording import percent, worst_cases
from noughts.support.grid import CARRIED

REPAIR_OF = {
    "vi_classic": "safe_exploiter",
    "monte_carlo_classic": "monte_carlo",
    "sarsa_classic": "sarsa",
    "q_learning_classic": "q_learning",
    "random_forest_classic": "random_forest",
    "heuristic_classic": "heuristic",
    "mlp_classic": "mlp",
    "pruning_classic": "apprentice",
}
# These params say how an entry is measured, and not how it learns.
_NOT_PART_OF_A_RECIPE = ("seed", "seeds", "snapshots", "grid", "plays", "tune", "tuned")


@dataclass(frozen=True)
class Repair:
    classic: str
    before: str
    repaired: str
    after: str
    changes: str


def repairs(lab: Lab) -> list[Repair]:
    """Compare the pairs of which the project has both agents."""
    agents = {name: result for name, result in lab.results.items() if result.record.kind == "agent"}
    found = []
    for classic, repaired in REPAIR_OF.items():
        if classic in agents and repaired in agents:
            old = agents[classic]
            new = agents[repaired]
            found.append(
                Repair(classic, _summary(old), repaired, _summary(new), _changes(old, new))
            )
    return found


def _summary(agent: Result) -> str:
    if agent.record.game == "tictactoe":
        optimal = percent(agent.metrics, "grade/optimal_move_rate")
        return f"{optimal} optimal; worst case {worst_cases(agent)}"
    return f"{percent(agent.metrics, 'vs_mcts/score')} against mcts in {agent.record.game}"


def _changes(old: Result, new: Result) -> str:
    """List the settings in which the repair differs from the classic."""
    if old.record.family != new.record.family or old.record.family == "builtin":
        return "another method"
    changes = []
    for key, value in new.record.params.items():
        is_its_own = key not in _NOT_PART_OF_A_RECIPE and not key.startswith(CARRIED)
        if is_its_own and old.record.params.get(key) != value:
            changes.append(f"{key}: {value}")
    return "; ".join(changes) or "none"
