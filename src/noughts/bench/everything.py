"""All that `noughts bench` measures, unless it is asked for the races of the deep learners."""

from noughts.bench import champion, envs, kernels
from noughts.bench.timing import Figures, compare
from noughts.support.progress import progress


def measure_all(rounds: int) -> dict[str, Figures]:
    comparisons = kernels.comparisons() | envs.comparisons() | champion.comparisons()
    figures = {}
    for name, comparison in progress(comparisons.items(), "Timing", len(comparisons)):
        figures[name] = compare(comparison, rounds)
    figures["games"] = kernels.gain_from_two_threads(rounds)
    figures["champion_megabytes"] = champion.peak_memory()
    return figures
