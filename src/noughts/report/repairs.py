"""Each classic recipe beside its repair."""

from dataclasses import dataclass

from noughts.report.lab import Lab, Result, percent
from noughts.support.grid import CARRIED

_RESULTS = {1: "win", 0: "draw", -1: "loss"}
_NO_SETTING = ("seed", "seeds", "snapshots", "grid", "plays")
PAIRS = {
    "vi_classic": "safe_exploiter",
    "monte_carlo_classic": "monte_carlo",
    "sarsa_classic": "sarsa",
    "q_learning_classic": "q_learning",
    "random_forest_classic": "random_forest",
    "heuristic_classic": "heuristic",
    "mlp_classic": "mlp",
    "pruning_classic": "apprentice",
}


@dataclass(frozen=True)
class Repair:
    classic: str
    before: str
    repaired: str
    after: str
    changes: str


def worst_cases(agent: Result) -> str:
    return ", ".join(_RESULTS[worst] for worst in agent.worst_cases)


def repairs(lab: Lab) -> list[Repair]:
    found = []
    for classic, repaired in PAIRS.items():
        old, new = lab.results.get(classic), lab.results.get(repaired)
        if old and new and old.record.kind == new.record.kind == "agent":
            changes = _changes(old, new)
            found.append(Repair(classic, _summary(old), repaired, _summary(new), changes))
    return found


def _summary(agent: Result) -> str:
    if agent.record.game == "tictactoe":
        optimal = percent(agent.metrics, "grade/optimal_move_rate")
        return f"{optimal} optimal; worst case {worst_cases(agent)}"
    return f"{percent(agent.metrics, 'vs_mcts/score')} against mcts in {agent.record.game}"


def _changes(old: Result, new: Result) -> str:
    if old.record.family != new.record.family or old.record.family == "builtin":
        return "another method"
    before, after = old.record.params, new.record.params
    own = [key for key in after if key not in _NO_SETTING and not key.startswith(CARRIED)]
    changed = [key for key in own if before.get(key) != after[key]]
    return "; ".join(f"{key}: {after[key]}" for key in changed) or "none"
