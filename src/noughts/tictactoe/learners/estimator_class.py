"""Finds an estimator by its import path, and checks it before anything is trained."""

import importlib
import inspect
import warnings
from typing import Any

import numpy as np

from noughts.core.errors import NoughtsError, suggest
from noughts.tictactoe.settings import Estimator

TRIAL_ROWS = 180


def new_estimator(settings: Estimator, seed: int) -> Any:
    """An unfitted estimator. Errors start with the key at fault."""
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
        from sklearn.calibration import CalibratedClassifierCV

        return CalibratedClassifierCV(estimator, ensemble=False)
    if not hasattr(estimator, "predict_proba"):
        cure = "Set `calibrate: true`." if hasattr(estimator, "decision_function") else ""
        raise NoughtsError(
            f"estimator: {settings.estimator} has no `predict_proba`. {cure}".strip()
        )
    return estimator


def try_out(settings: Estimator) -> None:
    """Fits a few made-up rows, since many wrong combinations of settings show only then."""
    estimator = new_estimator(settings, seed=0)
    features = np.random.default_rng(0).integers(2, size=(TRIAL_ROWS, 18)).astype(np.float64)
    try:
        with warnings.catch_warnings(action="ignore"):
            estimator.fit(features, np.arange(TRIAL_ROWS) % (9 if settings.head == "cell" else 3))
    except Exception as error:
        raise NoughtsError(f"settings: {settings.estimator} can't be fitted: {error}") from None


def _import(path: str) -> Any:
    module, _, name = path.rpartition(".")
    try:
        found = getattr(importlib.import_module(module), name)
    except Exception as error:
        cause = f" ({error})" if module and not isinstance(error, AttributeError) else ""
        raise NoughtsError(f"estimator: can't find '{path}'{cause}. {_nearest(path)}") from None
    if not inspect.isclass(found):
        raise NoughtsError(f"estimator: '{path}' is not a class. {_nearest(path)}")
    return found


def _nearest(path: str) -> str:
    from sklearn.utils.discovery import all_estimators

    known = [
        f"{found.__module__.split('._')[0]}.{name}" for name, found in all_estimators("classifier")
    ]
    return suggest(path, known)
