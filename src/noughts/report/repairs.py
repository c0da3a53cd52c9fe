"""Each classic recipe beside its repair."""

from dataclasses import dataclass

from noughts.report.lab import Lab
from noughts.report.result import Result
from noughts.report.scores import Score
from noughts.report.wording import listed, measured, safety
from noughts.support.grid import CARRIED, text_of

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
    has_other_opponent: bool
    """Whether the two scores are against different opponents, and so don't compare."""


def repairs(lab: Lab) -> list[Repair]:
    """Compare the pairs of which the project has both agents."""
    agents = {name: result for name, result in lab.results.items() if result.record.kind == "agent"}
    found = []
    for classic, repaired in REPAIR_OF.items():
        if classic in agents and repaired in agents:
            old = agents[classic]
            new = agents[repaired]
            found.append(
                Repair(
                    classic,
                    _summary(old),
                    repaired,
                    _summary(new),
                    _changes(old, new),
                    _opponent(old) != _opponent(new),
                )
            )
    return found


def _summary(agent: Result) -> str:
    if agent.record.game == "tictactoe":
        optimal = measured(agent, "grade/optimal_move_rate")
        return f"It {safety(agent)}. Its share of optimal moves is {optimal}."
    score = Score.untimed(agent, "mcts")
    if not score.says_something:
        return f"It played too few games against {score.opponent}, to give a score."
    return f"It scores {score.text} against {score.opponent}."


def _opponent(agent: Result) -> str | None:
    """Name whom the agent's summary measures it against. An exact grade needs no opponent."""
    return None if agent.record.game == "tictactoe" else Score.untimed(agent, "mcts").opponent


def _changes(old: Result, new: Result) -> str:
    """List the settings in which the repair differs from the classic."""
    if old.record.family != new.record.family or old.record.family == "builtin":
        return "It is another method."
    changes = []
    for key, value in new.record.params.items():
        is_its_own = key not in _NOT_PART_OF_A_RECIPE and not key.startswith(CARRIED)
        if is_its_own and old.record.params.get(key) != value:
            changes.append(f"{key}={text_of(value)}")
    return f"It has {listed(changes)}." if changes else "No setting differs."
