"""The five published recipes, and the settings of the entries that follow them."""

from dataclasses import dataclass, field
from typing import Any

from noughts.report.lab import Lab
from noughts.support.grid import text_of

VALUE_ITERATION_SOURCE = "“Synchronous Value Iteration is a success for Tic-Tac-Toe”"
MODEL_FREE_SOURCE = "“How to teach computer to play Tictactoe”"
CLASSIFIERS_SOURCE = "The Tik-Taker project (ScienceKot/Tik-Taker on GitHub)"
NETWORK_SOURCE = "“Train a Terrible Tic-Tac-Toe AI” (June 2024)"
CONTEST_SOURCE = (
    "A write-up of an entry to theAiGames' Ultimate Tic Tac Toe contest, inspired by AlphaGo"
)


@dataclass(frozen=True)
class Recipe:
    source: str
    family: str
    settings: dict[str, Any] = field(default_factory=dict)
    """The settings that the source fixes, as we read it. It leaves the others open."""


_VALUE_ITERATION = {
    "algorithm": "value_iteration",
    "opponent": "models/random",
    "discount": 0.9,
    "safe": False,
    "draw_reward": 0,
    "sweeps": 20,
}
_MODEL_FREE = {
    "opponent": "models/self",
    "seats": "both",
    "episodes": 100_000,
    "discount": 0.9,
    "epsilon": 0.1,
    "epsilon_end": None,
    "n_steps": None,
    "trace": None,
    "symmetry": False,
    "exploring_starts": False,
    "win_reward": 10,
    "draw_reward": 0,
    "loss_reward": -10,
}
_TEMPORAL_DIFFERENCE = _MODEL_FREE | {"alpha": 0.01, "alpha_end": None, "average": False}
_WHOLE_DATASET = {"augment": False, "max_rows": None, "refit": True, "dataset.game": "tictactoe"}
_FOREST: dict[str, Any] = {
    "algorithm": "estimator",
    "estimator": "sklearn.ensemble.RandomForestClassifier",
    "settings": {},
    "rows": "won_games",
    "head": "row_and_column",
    "calibrate": False,
    "dataset.source": "models/random",
    "dataset.games": 5000,
    "dataset.opening_plies": 0,
    **_WHOLE_DATASET,
}
_MLP = {
    "algorithm": "mlp",
    "hidden": [128, 64],
    "epochs": 100,
    "batch_size": 32,
    "learning_rate": 0.001,
    "softmax_twice": True,
    "mask": False,
    "anneal": False,
    "dropout": 0,
    "weight_decay": 0,
    "dataset.source": "models/heuristic_classic",
    "dataset.boards": "all",
    "rows": "all",
    **_WHOLE_DATASET,
}
_CLASSIC_NET = {"algorithm": "classic_net", "game": "ultimate", "hidden": [400, 200]}

PUBLISHED = {
    "positions": Recipe(VALUE_ITERATION_SOURCE, "enumerate"),
    "vi_classic": Recipe(
        VALUE_ITERATION_SOURCE, "tabular", _VALUE_ITERATION | {"choose": "best_worth"}
    ),
    "vi_harm": Recipe(
        VALUE_ITERATION_SOURCE, "tabular", _VALUE_ITERATION | {"choose": "most_harm"}
    ),
    "monte_carlo_classic": Recipe(
        MODEL_FREE_SOURCE, "tabular", _MODEL_FREE | {"algorithm": "monte_carlo", "average": True}
    ),
    "sarsa_classic": Recipe(
        MODEL_FREE_SOURCE, "tabular", _TEMPORAL_DIFFERENCE | {"algorithm": "sarsa"}
    ),
    "q_learning_classic": Recipe(
        MODEL_FREE_SOURCE,
        "tabular",
        _TEMPORAL_DIFFERENCE | {"algorithm": "q_learning", "max_over": "all_cells"},
    ),
    "random_forest_classic": Recipe(CLASSIFIERS_SOURCE, "sklearn", _FOREST),
    "heuristic_classic": Recipe(NETWORK_SOURCE, "builtin"),
    "mlp_classic": Recipe(NETWORK_SOURCE, "torch", _MLP),
    "move_value_net": Recipe(
        CONTEST_SOURCE, "ultimate_nets", _CLASSIC_NET | {"kind": "move_value"}
    ),
    "cell_net": Recipe(CONTEST_SOURCE, "ultimate_nets", _CLASSIC_NET | {"kind": "cell"}),
    "pruning_classic": Recipe(
        CONTEST_SOURCE, "search", {"guide": "threshold", "threshold": 0.5, "game": "ultimate"}
    ),
    "bias_classic": Recipe(CONTEST_SOURCE, "search", {"guide": "bias", "game": "ultimate"}),
    "opening_book": Recipe(CONTEST_SOURCE, "books", {"game": "ultimate"}),
}
# An entry that differs in one of these settings is another method, and not a changed recipe.
_METHOD_SETTINGS = ("algorithm", "kind", "guide")


def is_tried(entry: str, lab: Lab) -> bool:
    """Whether the project has that recipe, and not just something else of the same name."""
    recipe = PUBLISHED[entry]
    result = lab.results.get(entry)
    if result is None or result.record.family != recipe.family:
        return False
    method = {key: recipe.settings[key] for key in _METHOD_SETTINGS if key in recipe.settings}
    return not _differences(result.record.params, method)


def departures(entry: str, lab: Lab) -> list[str]:
    """Say how the project's entry, and the net that guides it, differ from the recipe."""
    record = lab.results[entry].record
    found = _differences(record.params | {"game": record.game}, PUBLISHED[entry].settings)
    net_name = record.inputs.get("net", {}).get("name", "")
    if net := lab.results.get(net_name):
        for difference in _differences(net.record.params, {"hidden": _CLASSIC_NET["hidden"]}):
            found.append(f"its net's {difference}")
    return found


def _differences(params: dict[str, Any], settings: dict[str, Any]) -> list[str]:
    return [
        f"{key} is {text_of(params.get(key))}"
        for key in settings
        if params.get(key) != settings[key]
    ]
