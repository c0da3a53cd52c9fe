"""All that `noughts bench` measures, unless it is asked for the races of the deep learners."""

from noughts.bench import champion as speed_champion
from noughts.bench import envs as speed_envs
from noughts.bench.kernels import measure_speed


def measure_all(rounds: int) -> dict[str, dict[str, float | None]]:
    more = speed_envs.contests() | speed_champion.contests()
    return measure_speed(rounds, more) | speed_champion.peak_memory()
