"""The maps of `params.yaml`: what their entries may say, and where their results go."""

from dataclasses import dataclass

from noughts.arena.settings import ExactTournament, PlayedTournament
from noughts.core.settings import Settings
from noughts.formats.data.settings import FileDataset
from noughts.tictactoe import settings as tictactoe
from noughts.ultimate import settings as ultimate


@dataclass(frozen=True)
class Section:
    folder: str
    """An entry's result is the folder `<folder>/<name>`."""
    models: tuple[type[Settings], ...]


SECTIONS = {
    "datasets": Section("data", (tictactoe.GamesDataset, tictactoe.LabelledDataset, FileDataset)),
    "tabular": Section("models", (tictactoe.ModelFree, tictactoe.ValueIteration)),
    "sklearn": Section("models", (tictactoe.Estimator,)),
    "torch": Section("models", (tictactoe.Network,)),
    "custom": Section("models", (tictactoe.OwnAgent,)),
    "ultimate_datasets": Section("data", (ultimate.UltimateDataset,)),
    "ultimate_nets": Section("models", (ultimate.ClassicNetwork,)),
    "books": Section("models", (ultimate.Book,)),
    "selfplay": Section("models", (ultimate.SelfPlay,)),
    "search": Section("models", (ultimate.SearchEntry,)),
    "tournaments": Section("reports/tournaments", (ExactTournament, PlayedTournament)),
}
BENCHMARK_SECTIONS = {
    "selfplay": Section("benchmarks/selfplay", (ultimate.SelfPlay,)),
    "tournaments": Section("benchmarks/tournaments", (PlayedTournament,)),
}

# Results that no entry asks for, because every project has them.
FIXED_RESULTS = {
    "positions": "data/positions",
    "champion": "benchmarks/champion",
    "speed": "benchmarks/speed",
    **{name: f"models/{name}" for name in ("random", "perfect", "heuristic", "heuristic_classic")},
}
REPORT = "reports/report"
