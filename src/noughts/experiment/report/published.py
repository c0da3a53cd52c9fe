"""For each entry that a claim is about: its map, and the settings that its recipe fixes."""

from typing import Any

_PLANNING = {"algorithm": "value_iteration", "opponent": "models/random", "discount": 0.9}
_PLANNING |= {"safe": False, "draw_reward": 0}
_LEARNING = {"episodes": 100_000, "epsilon": 0.1, "discount": 0.9, "symmetry": False}
_STEPPING = _LEARNING | {"alpha": 0.01, "exploring_starts": False}
_IMITATING = {"rows": "won_games", "head": "row_and_column", "augment": False}
_NETWORK = {"hidden": [128, 64], "epochs": 100, "softmax_twice": True, "mask": False}

PUBLISHED: dict[str, tuple[str, dict[str, Any]]] = {
    "positions": ("enumerate", {}),
    "vi_classic": ("tabular", _PLANNING | {"choose": "best_worth"}),
    "vi_harm": ("tabular", _PLANNING | {"choose": "most_harm"}),
    "monte_carlo_classic": ("tabular", _LEARNING | {"algorithm": "monte_carlo", "average": True}),
    "sarsa_classic": ("tabular", _STEPPING | {"algorithm": "sarsa"}),
    "q_learning_classic": (
        "tabular",
        _STEPPING | {"algorithm": "q_learning", "max_over": "all_cells"},
    ),
    "random_forest_classic": ("sklearn", _IMITATING | {"dataset": "data/random_games"}),
    "heuristic_classic": ("builtin", {}),
    "mlp_classic": ("torch", _NETWORK | {"dataset": "data/heuristic_labels"}),
    "move_value_net": ("ultimate_nets", {"kind": "move_value", "hidden": [400, 200]}),
    "cell_net": ("ultimate_nets", {"kind": "cell", "hidden": [400, 200]}),
    "pruning_classic": ("search", {"guide": "threshold", "threshold": 0.5}),
    "bias_classic": ("search", {"guide": "bias"}),
    "opening_book": ("books", {}),
}
