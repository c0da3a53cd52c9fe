"""The maps of `params.yaml`. Each is a `foreach` stage of `dvc.yaml`, and a test checks that."""

from dataclasses import dataclass
from typing import Any, Literal

Product = Literal["dataset", "agent", "net", "book", "tournament"]


@dataclass(frozen=True)
class Section:
    makes: Product
    needs: tuple[str, ...]
    """The keys that name other results. Every entry has them, since DVC depends on them."""
    defaults: dict[str, Any]
    family: str | None = None
    """The folder of `learn` that its stages depend on, and so whose learners it may use."""
    curve: str | None = None
    """The metric that `dvc plots` draws."""
    has_bars: bool = False
    """Whether `dvc plots` draws its agents' final strength, since they have no curves."""

    @property
    def folder(self) -> str:
        return {"dataset": "data", "tournament": "reports/tournaments"}.get(self.makes, "models")


_TICTACTOE, _ULTIMATE = {"game": "tictactoe"}, {"game": "ultimate"}
_GRADE = "grade/optimal_move_rate"

SECTIONS = {
    "datasets": Section("dataset", ("source",), _TICTACTOE | {"kind": "games"}),
    "tabular": Section("agent", ("opponent",), _TICTACTOE, "tabular", _GRADE),
    "sklearn": Section(
        "agent", ("dataset",), _TICTACTOE | {"algorithm": "estimator"}, "supervised", has_bars=True
    ),
    "torch": Section(
        "agent", ("dataset",), _TICTACTOE | {"algorithm": "mlp"}, "supervised", _GRADE
    ),
    "deep_rl": Section("agent", ("opponent",), _TICTACTOE, "deep_rl", "strength"),
    "custom": Section(
        "agent", ("source",), _TICTACTOE | {"algorithm": "custom"}, "custom", "strength"
    ),
    "ultimate_datasets": Section(
        "dataset", ("source",), {**_ULTIMATE, "kind": "games", "games": 1000, "opening_plies": 2}
    ),
    "ultimate_nets": Section(
        "net",
        ("dataset",),
        _ULTIMATE | {"algorithm": "classic_net"},
        "supervised",
        "fit/held_out_accuracy",
    ),
    "books": Section("book", (), _ULTIMATE | {"algorithm": "opening_book"}, "search"),
    "selfplay": Section(
        "agent", ("start",), _ULTIMATE | {"algorithm": "selfplay"}, "selfplay", "rating/elo"
    ),
    "search": Section(
        "agent", ("net", "book"), _ULTIMATE | {"algorithm": "search"}, "search", has_bars=True
    ),
    "tournaments": Section("tournament", (), _TICTACTOE),
}
BENCHMARK_SECTIONS = (
    "ultimate_datasets",
    "ultimate_nets",
    "selfplay",
    "search",
    "deep_rl",
    "tournaments",
)

# Results that no entry asks for, because every project has them.
FIXED_RESULTS = {
    "positions": "data/positions",
    "champion": "benchmarks/champion",
    "speed": "benchmarks/speed",
    **{name: f"models/{name}" for name in ("random", "perfect", "heuristic", "heuristic_classic")},
}
REPORT = "reports/report"
