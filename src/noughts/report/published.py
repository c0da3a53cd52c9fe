"""The five published recipes, and the settings of the entries that follow them."""

from dataclasses import dataclass, field
from typing import Any

from noughts.report.lab import Lab
from noughts.support.grid import text_of

VALUE_ITERATION = "“Synchronous Value Iteration is a success for Tic-Tac-Toe”"
MODEL_FREE = "“How to teach computer to play Tictactoe”"
CLASSIFIERS = "The Tik-Taker project (ScienceKot/Tik-Taker on GitHub)"
NETWORK = "“Train a Terrible Tic-Tac-Toe AI” (June 2024)"
CONTEST = "A write-up of an entry to theAiGames' Ultimate Tic Tac Toe contest, inspired by AlphaGo"


@dataclass(frozen=True)
class Recipe:
    source: str
    family: str
    settings: dict[str, Any] = field(default_factory=dict)
    """All that the source fixes, as we read it. It leaves the others open."""


_PLANNING = {"algorithm": "value_iteration", "opponent": "models/random", "discount": 0.9}
_PLANNING |= {"safe": False, "draw_reward": 0, "sweeps": 20}
_LEARNING = {"opponent": "models/self", "seats": "both", "episodes": 100_000, "discount": 0.9}
_LEARNING |= {"epsilon": 0.1, "epsilon_end": None, "symmetry": False, "exploring_starts": False}
_LEARNING |= {"win_reward": 10, "draw_reward": 0, "loss_reward": -10}
_STEPPING = _LEARNING | {"alpha": 0.01, "alpha_end": None, "average": False}
_ALL_ROWS = {"augment": False, "max_rows": None, "refit": True, "dataset.game": "tictactoe"}
_FOREST: dict[str, Any] = {"estimator": "sklearn.ensemble.RandomForestClassifier", "settings": {}}
_FOREST |= {"rows": "won_games", "head": "row_and_column", "calibrate": False}
_RANDOM_GAMES = {
    "dataset.source": "models/random",
    "dataset.games": 5000,
    "dataset.opening_plies": 0,
}
_NETWORK = {"hidden": [128, 64], "epochs": 100, "batch_size": 32, "learning_rate": 0.001}
_NETWORK |= {"softmax_twice": True, "mask": False, "anneal": False, "dropout": 0, "weight_decay": 0}
_LABELS = {"dataset.source": "models/heuristic_classic", "dataset.boards": "all", "rows": "all"}
_NET = {"algorithm": "classic_net", "game": "ultimate", "hidden": [400, 200]}

PUBLISHED = {
    "positions": Recipe(VALUE_ITERATION, "enumerate"),
    "vi_classic": Recipe(VALUE_ITERATION, "tabular", _PLANNING | {"choose": "best_worth"}),
    "vi_harm": Recipe(VALUE_ITERATION, "tabular", _PLANNING | {"choose": "most_harm"}),
    "monte_carlo_classic": Recipe(
        MODEL_FREE, "tabular", _LEARNING | {"algorithm": "monte_carlo", "average": True}
    ),
    "sarsa_classic": Recipe(MODEL_FREE, "tabular", _STEPPING | {"algorithm": "sarsa"}),
    "q_learning_classic": Recipe(
        MODEL_FREE, "tabular", _STEPPING | {"algorithm": "q_learning", "max_over": "all_cells"}
    ),
    "random_forest_classic": Recipe(
        CLASSIFIERS, "sklearn", {"algorithm": "estimator", **_FOREST, **_RANDOM_GAMES, **_ALL_ROWS}
    ),
    "heuristic_classic": Recipe(NETWORK, "builtin"),
    "mlp_classic": Recipe(
        NETWORK, "torch", {"algorithm": "mlp", **_NETWORK, **_LABELS, **_ALL_ROWS}
    ),
    "move_value_net": Recipe(CONTEST, "ultimate_nets", _NET | {"kind": "move_value"}),
    "cell_net": Recipe(CONTEST, "ultimate_nets", _NET | {"kind": "cell"}),
    "pruning_classic": Recipe(
        CONTEST, "search", {"guide": "threshold", "threshold": 0.5, "game": "ultimate"}
    ),
    "bias_classic": Recipe(CONTEST, "search", {"guide": "bias", "game": "ultimate"}),
    "opening_book": Recipe(CONTEST, "books", {"game": "ultimate"}),
}
_SAYS_WHAT_IT_IS = ("algorithm", "kind", "guide")


def is_tried(entry: str, lab: Lab) -> bool:
    """Whether the project has it, and not just something else of the same name."""
    recipe, result = PUBLISHED[entry], lab.results.get(entry)
    return (
        result is not None
        and result.record.family == recipe.family
        and all(
            result.record.params.get(key) == recipe.settings[key]
            for key in _SAYS_WHAT_IT_IS
            if key in recipe.settings
        )
    )


def departures(entry: str, lab: Lab) -> list[str]:
    record = lab.results[entry].record
    found = _differences(record.params | {"game": record.game}, PUBLISHED[entry].settings)
    if net := lab.results.get(record.inputs.get("net", {}).get("name", "")):
        found += [
            f"its net's {text}"
            for text in _differences(net.record.params, {"hidden": _NET["hidden"]})
        ]
    return found


def _differences(params: dict[str, Any], settings: dict[str, Any]) -> list[str]:
    return [
        f"{key} is {text_of(params.get(key))}"
        for key in settings
        if params.get(key) != settings[key]
    ]
