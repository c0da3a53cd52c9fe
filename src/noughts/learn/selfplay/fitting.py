"""Fits the value net to the positions of recent games."""

import functools

import numpy as np
import torch
from numpy.typing import NDArray
from torch.optim.lr_scheduler import LambdaLR

from noughts.games.ultimate.grid import SYMMETRIES
from noughts.learn.selfplay.games import Experience
from noughts.learn.selfplay.model import ValueModel
from noughts.learn.selfplay.sparse_inputs import batch_of
from noughts.learn.torch_tools import Adam, BatchLoss, fit_batches

# The rate rises for this share of the steps.
WARM_UP = 0.05
# This is the mean error of a value whose volatility is 1.
USUAL_ERROR = 0.12
# The other losses have small weights, so that the hidden units go on serving the value.
VOLATILITY_WEIGHT = 0.004
DRAW_WEIGHT = 0.08
FIRST_LAYER_WEIGHT = 0.3


def fit(
    model: ValueModel,
    experience: Experience,
    *,
    steps: int,
    batch_size: int,
    learning_rate: float,
    weighting: float,
    rng: np.random.Generator,
) -> float:
    """Fits random rows, each in a random symmetry, and returns the mean squared error.

    The rate rises briefly and then falls to zero. So each generation ends on a settled net, and
    Adam can start afresh, with no state to keep in a checkpoint.
    """

    def share_of_peak_rate(step: int) -> float:
        done = (step + 0.5) / steps
        return min(done / WARM_UP, 1 - done)

    optimiser = Adam(model, learning_rate)
    optimiser.register_step_post_hook(lambda *_: model.clamp())
    schedule = LambdaLR(optimiser, share_of_peak_rate)
    batches = (rng.integers(len(experience.states), size=batch_size) for _ in range(steps))
    loss_of = functools.partial(_loss, model, experience, weighting, rng)
    return fit_batches(batches, loss_of, optimiser, schedule)


def _loss(
    model: ValueModel,
    experience: Experience,
    weighting: float,
    rng: np.random.Generator,
    rows: NDArray[np.int64],
) -> BatchLoss:
    """Adds up the errors of all the net's outputs on those rows."""
    symmetries = rng.integers(SYMMETRIES, size=len(rows))
    outputs = model(batch_of(experience.states.take(rows), symmetries))
    targets = torch.from_numpy(experience.targets[rows]).to(outputs.values)
    drawn = torch.from_numpy(experience.drawn[rows]).to(outputs.draws)
    errors = outputs.values - targets
    weights = (outputs.volatilities.detach() + 0.15) ** -weighting

    # The volatility is the scale of a Laplace distribution of the errors, and this is its negative
    # log-likelihood. The floor keeps it finite in decided games, where the error is zero.
    error_sizes = (errors.detach().abs() + 0.01) / USUAL_ERROR
    volatility_loss = error_sizes / outputs.volatilities + outputs.volatilities.log()
    draw_errors = outputs.draws - drawn
    other_losses = VOLATILITY_WEIGHT * volatility_loss + DRAW_WEIGHT * draw_errors.square()

    squared_errors = errors.square()
    first_layer_errors = outputs.first_layer_values - targets
    value_loss = squared_errors + FIRST_LAYER_WEIGHT * first_layer_errors.square()
    objective = (weights * value_loss + other_losses).mean()
    return BatchLoss(objective, len(rows), reported=squared_errors.detach().mean())
