"""Imitating moves with scikit-learn: a set of classifiers for each side.

Source: the Tik-Taker project, ScienceKot/Tik-Taker on GitHub.
"""

import gzip
import inspect
import pickle
import pkgutil
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import Field, JsonValue
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.utils.discovery import all_estimators

from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import CELLS, SYMBOLS, Boards, O, X
from noughts.games.tree import Floats, Ints
from noughts.learn.supervised.learner import Examples, Model, Supervised
from noughts.support import seeds
from noughts.support.errors import NoughtsError, suggest
from noughts.support.progress import notice, progress
from noughts.support.settings import Settings

TRIAL_ROWS = 180
# Past these, scikit-learn would not finish, or not converge.
LIMITS = {
    "n_estimators": 100_000,
    "max_iter": 10**9,
    "hidden_layer_sizes": 65_536,
    "degree": 100,
    "learning_rate": 100,
    "learning_rate_init": 100,
    "eta0": 100,
}
_ROUNDS = ("n_estimators", "max_iter")


class Estimator(Supervised):
    """Any class with `fit` and `predict_proba`."""

    algorithm: Literal["estimator"] = "estimator"
    estimator: str
    """Its import path, such as `sklearn.ensemble.RandomForestClassifier`."""
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    """Its own keyword arguments."""
    calibrate: bool = False
    """Derive probabilities from its decision function, for an estimator such as SVC."""
    head: Literal["cell", "row_and_column"] = "cell"
    """One nine-way classifier, or, as published, one for the row and one for the column."""

    def check(self, inputs: Mapping[str, Settings]) -> None:
        """Fits a few made-up rows, since many wrong combinations of settings show only then."""
        super().check(inputs)
        _new_estimator(self, seed=0)
        self._check_limits()
        # Two rounds are enough to show whether it can be fitted.
        few_rounds = {key: 2 for key in _ROUNDS if isinstance(self.settings.get(key), int)}
        brief = self.model_copy(update={"settings": self.settings | few_rounds})
        estimator = _new_estimator(brief, seed=0)
        features = np.random.default_rng(0).integers(2, size=(TRIAL_ROWS, 18)).astype(np.float64)
        classes = CELLS if self.head == "cell" else 3
        try:
            with warnings.catch_warnings(action="ignore"):
                estimator.fit(features, np.arange(TRIAL_ROWS) % classes)
        except Exception as error:
            raise NoughtsError(f"settings: {self.estimator} can't be fitted: {error}") from None

    def _check_limits(self) -> None:
        for key, limit in LIMITS.items():
            value = self.settings.get(key)
            sizes = value if isinstance(value, list) else [value]
            if sum(size for size in sizes if isinstance(size, int | float)) > limit:
                raise NoughtsError(f"settings.{key}: it may be at most {limit:,}.")

    def fit(self, examples: Examples, seed: int) -> "Classifiers":
        heads = {}
        for mark in progress(np.unique(examples.side).tolist(), "Fitting"):
            rows = examples[examples.side == mark]
            if self.head == "cell":
                labels = {"cell": rows.move}
            else:
                labels = {"row": rows.move // 3, "column": rows.move % 3}
            heads[mark] = {
                head: _fit_one(dummies(rows.boards), label, self, seeds.derive(seed, head, mark))
                for head, label in labels.items()
            }
        return Classifiers(heads)


@dataclass
class Classifiers(Model):
    heads: dict[int, dict[str, Any]]
    """For each side with any training rows, its `cell` or its `row` and `column` classifiers."""

    def predict(self, boards: Boards, side: Ints) -> Floats:
        scores = np.zeros((len(boards), CELLS))
        for mark in np.unique(side).tolist():
            rows = side == mark
            if mark in self.heads:
                scores[rows] = _cell_scores(self.heads[mark], boards[rows])
            else:
                # This side had no rows, so it borrows the other's model, with the marks swapped.
                swapped = rules.swap_marks(boards[rows])
                scores[rows] = _cell_scores(self.heads[X + O - mark], swapped)
        return scores

    def files(self) -> dict[str, bytes]:
        """Pickles the estimators for the user. Noughts plays from the table, and loads none."""
        try:
            pickled = pickle.dumps({SYMBOLS[mark]: heads for mark, heads in self.heads.items()})
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            notice(f"The estimator can't be pickled, so only its table is kept: {error}")
            return {}
        return {"estimators.pkl.gz": gzip.compress(pickled, compresslevel=1, mtime=0)}


def dummies(boards: Boards) -> Floats:
    """Returns (boards, 18): for each cell, whether X holds it and whether O does."""
    return np.asarray(boards[:, :, None] == (X, O), dtype=np.float64).reshape(len(boards), -1)


def _fit_one(features: Floats, labels: Ints, settings: Estimator, seed: int) -> Any:
    classes = np.unique(labels)
    # Most estimators refuse a single class, though the answer is then plain.
    estimator = _new_estimator(settings, seed) if len(classes) > 1 else DummyClassifier()
    try:
        estimator.fit(features, labels)
    except Exception as error:
        raise NoughtsError(f"{settings.estimator} failed on {len(labels)} rows: {error}") from None
    if not hasattr(estimator, "classes_"):
        estimator.classes_ = classes
    return estimator


def _cell_scores(heads: dict[str, Any], boards: Boards) -> Floats:
    """Returns (boards, 9): each cell's probability. Each distinct board is predicted once."""
    _, first, inverse = np.unique(rules.encode(boards), return_index=True, return_inverse=True)
    features = dummies(boards[first])
    if "cell" in heads:
        return _probabilities(heads["cell"], features, CELLS)[inverse]
    row = _probabilities(heads["row"], features, 3)
    column = _probabilities(heads["column"], features, 3)
    return (row[:, :, None] * column[:, None, :]).reshape(-1, CELLS)[inverse]


def _probabilities(estimator: Any, features: Floats, classes: int) -> Floats:
    """Predicts every class, with 0 for one that was missing from the training rows."""
    probabilities = np.zeros((len(features), classes))
    try:
        probabilities[:, estimator.classes_] = estimator.predict_proba(features)
    except Exception as error:
        raise NoughtsError(f"{type(estimator).__name__}.predict_proba failed: {error}") from None
    return probabilities


def _new_estimator(settings: Estimator, seed: int) -> Any:
    """Makes an unfitted estimator. Errors start with the key at fault."""
    factory = _import(settings.estimator)
    accepted = inspect.signature(factory).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        for key in settings.settings:
            if key not in accepted:
                raise NoughtsError(f"settings.{key}: unknown setting. {suggest(key, accepted)}")
    seeded = {"random_state": seed % 2**32} if "random_state" in accepted else {}
    try:
        estimator = factory(**{**seeded, **settings.settings})
        # scikit-learn checks values only once fitting starts, which is too late for us.
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except (TypeError, ValueError) as error:
        key = next((f".{key}" for key in settings.settings if f"'{key}'" in str(error)), "")
        raise NoughtsError(f"settings{key}: {error}") from None
    if not hasattr(estimator, "fit"):
        raise NoughtsError(f"estimator: {settings.estimator} has no `fit` method.")
    if settings.calibrate:
        return CalibratedClassifierCV(estimator, ensemble=False)
    if not hasattr(estimator, "predict_proba"):
        cure = "Set `calibrate: true`." if hasattr(estimator, "decision_function") else ""
        raise NoughtsError(
            f"estimator: {settings.estimator} has no `predict_proba`. {cure}".strip()
        )
    return estimator


def _import(path: str) -> Any:
    """Finds the class that an import path names."""
    module, _, name = path.rpartition(".")
    try:
        found = pkgutil.resolve_name(f"{module}:{name}")
    except Exception as error:
        cause = f" ({error})" if module and not isinstance(error, AttributeError) else ""
        raise NoughtsError(f"estimator: can't find '{path}'{cause}. {_nearest(path)}") from None
    if not inspect.isclass(found):
        raise NoughtsError(f"estimator: '{path}' is not a class. {_nearest(path)}")
    return found


def _nearest(path: str) -> str:
    """Suggests one of scikit-learn's classifiers, by its public import path."""
    known = [
        f"{found.__module__.split('._')[0]}.{name}" for name, found in all_estimators("classifier")
    ]
    return suggest(path, known)
