"""Times two pieces of work side by side."""

import statistics
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import NamedTuple

SECONDS_PER_TIMING = 0.25

Work = Callable[[], int]
"""A function that does a fixed amount of work, and says how much."""
Figures = dict[str, float | None]


class Comparison(NamedTuple):
    ours: Work
    peer: Work | None
    """The same work done by another library, or None if that one is not installed."""


def is_installed(*packages: str) -> bool:
    return all(find_spec(package) for package in packages)


def compare(comparison: Comparison, rounds: int) -> Figures:
    """Return each side's median rate. They take turns, so that a noisy moment hits both alike."""
    # The first call compiles the kernels.
    comparison.ours()
    our_rates, peers_rates = [], []
    for _ in range(rounds):
        our_rates.append(_rate(comparison.ours))
        if comparison.peer:
            peers_rates.append(_rate(comparison.peer))
    ours = statistics.median(our_rates)
    peer = statistics.median(peers_rates) if peers_rates else None
    return {"ours": ours, "peer": peer, "ratio": ours / peer if peer else None}


def _rate(work: Work) -> float:
    """Return how much of the work is done in a second."""
    done = 0
    started = time.perf_counter()
    while (elapsed := time.perf_counter() - started) < SECONDS_PER_TIMING:
        done += work()
    return done / elapsed
