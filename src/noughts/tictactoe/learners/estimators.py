"""Imitating moves with scikit-learn: a set of classifiers for each side."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from threadpoolctl import threadpool_limits

from noughts.core import seeds
from noughts.core.errors import NoughtsError
from noughts.tictactoe import rules
from noughts.tictactoe.learners.estimator_class import new_estimator
from noughts.tictactoe.learners.supervised import Examples
from noughts.tictactoe.rules import CELLS, Boards, Floats, Ints, O, X
from noughts.tictactoe.settings import Estimator


@dataclass(frozen=True)
class Classifiers:
    heads: dict[int, dict[str, Any]]
    """For each side with any training rows, its `cell` or its `row` and `column` classifiers."""

    def predict(self, boards: Boards, side: Ints) -> Floats:
        scores = np.zeros((len(boards), CELLS))
        for mark in np.unique(side).tolist():
            rows = side == mark
            if mark in self.heads:
                scores[rows] = _cell_scores(self.heads[mark], boards[rows])
            else:
                # Data for one side only: the other side borrows its model, with marks swapped.
                scores[rows] = _cell_scores(
                    self.heads[X + O - mark], rules.swap_marks(boards[rows])
                )
        return scores


def dummies(boards: Boards) -> Floats:
    """(boards, 18): for each cell, whether X holds it and whether O does."""
    return np.asarray(boards[:, :, None] == (X, O), dtype=np.float64).reshape(len(boards), -1)


def fit(examples: Examples, settings: Estimator, seed: int) -> Classifiers:
    heads = {}
    for mark in np.unique(examples.side).tolist():
        rows = examples[examples.side == mark]
        labels = (
            {"cell": rows.move}
            if settings.head == "cell"
            else {"row": rows.move // 3, "column": rows.move % 3}
        )
        heads[mark] = {
            head: _fit_one(dummies(rows.boards), label, settings, seeds.derive(seed, head, mark))
            for head, label in labels.items()
        }
    return Classifiers(heads)


def _fit_one(features: Floats, labels: Ints, settings: Estimator, seed: int) -> Any:
    classes = np.unique(labels)
    # Most estimators refuse a single class, though the answer is then plain.
    estimator = new_estimator(settings, seed) if len(classes) > 1 else DummyClassifier()
    try:
        # Sums, and so the fitted bytes, would otherwise depend on the number of cores.
        with threadpool_limits(1):
            estimator.fit(features, labels)
    except Exception as error:
        raise NoughtsError(f"{settings.estimator} failed on {len(labels)} rows: {error}") from None
    if not hasattr(estimator, "classes_"):
        estimator.classes_ = classes
    return estimator


def _cell_scores(heads: dict[str, Any], boards: Boards) -> Floats:
    _, first, inverse = np.unique(rules.encode(boards), return_index=True, return_inverse=True)
    features = dummies(boards[first])
    if "cell" in heads:
        return _probabilities(heads["cell"], features, CELLS)[inverse]
    row, column = (_probabilities(heads[head], features, 3) for head in ("row", "column"))
    return (row[:, :, None] * column[:, None, :]).reshape(-1, CELLS)[inverse]


def _probabilities(estimator: Any, features: Floats, classes: int) -> Floats:
    """A class that was missing from the training rows gets probability 0."""
    probabilities = np.zeros((len(features), classes))
    try:
        with threadpool_limits(1):
            probabilities[:, estimator.classes_] = estimator.predict_proba(features)
    except Exception as error:
        raise NoughtsError(f"{type(estimator).__name__}.predict_proba failed: {error}") from None
    return probabilities
