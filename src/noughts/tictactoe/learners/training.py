"""What a learner hands back."""

from dataclasses import dataclass, field

from noughts.core.results import Metrics
from noughts.tictactoe.policy import Policy


@dataclass(frozen=True)
class Snapshot:
    """The agent part of the way through. The last snapshot is the finished agent."""

    step: int
    """Sweeps, episodes or epochs so far."""
    policy: Policy
    metrics: Metrics = field(default_factory=dict)
    """What the learner itself measured since the last snapshot, such as its loss."""


def snapshot_steps(total: int, snapshots: int) -> list[int]:
    """Evenly spread steps that end with the last."""
    return sorted({-(-total * part // snapshots) for part in range(1, snapshots + 1)})
