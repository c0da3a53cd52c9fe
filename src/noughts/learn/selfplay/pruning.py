"""A smaller net from a trained one, to go on training.

Source: Hassibi and Stork, "Optimal Brain Surgeon" (1993), on whole units.
"""

import numpy as np
import torch
from numpy.typing import NDArray

from noughts.games.tree import Floats
from noughts.learn.selfplay.model import SECOND_GAIN, ValueModel
from noughts.learn.selfplay.sparse_inputs import Batch
from noughts.search.nnue.features import HEADS
from noughts.search.nnue.shape import SECOND_UNITS, VALUE

RIDGE = 1e-3


@torch.no_grad()
def pruned(model: ValueModel, hidden: int, sample: Batch) -> ValueModel:
    """Returns a net with only the units that best stand in for the others on the sample.

    It goes by what the value reads of the first layer. A dropped unit's mean goes into the biases.
    """
    units = model.units(sample).numpy().astype(float)
    weights = model.floats()
    first_heads, second_heads = np.split(weights["heads"], [-SECOND_UNITS], axis=-1)
    means = _means_by_head(units, sample.forced)
    contributions = (units - means[sample.forced]) * first_heads[sample.forced, VALUE]
    kept, scales = _choose_units(contributions, hidden)

    kept_heads = first_heads[..., kept] * scales
    mean_outputs = (first_heads * means[:, None]).sum(axis=-1)
    kept_mean_outputs = (kept_heads * means[:, None, kept]).sum(axis=-1)
    dropped_means = np.delete(weights["second"] * units.mean(axis=0), kept, axis=1)
    dropped_sums = dropped_means.sum(axis=1) * SECOND_GAIN
    second_bias = weights["bias"][-SECOND_UNITS:] + np.resize(dropped_sums, SECOND_UNITS)

    smaller = ValueModel(hidden, encoder=model.shape.encoder)
    if model.encoder:
        weights["encoder.boards"] = weights["encoder.boards"][:, kept]
    smaller.set_floats(
        {
            **weights,
            "rows": weights["rows"][:, kept],
            "second": weights["second"][:, kept],
            "bias": np.concatenate([weights["bias"][kept], second_bias]),
            "heads": np.concatenate([kept_heads, second_heads], axis=-1),
            "head_bias": weights["head_bias"] + (mean_outputs - kept_mean_outputs),
        }
    )
    smaller.clamp()
    return smaller


def _means_by_head(units: Floats, heads: NDArray[np.int64]) -> Floats:
    """Averages each unit over the positions of each head. One with none takes any position's."""
    return np.array(
        [units[heads == head].mean(axis=0) if head in heads else units[0] for head in range(HEADS)]
    )


def _choose_units(contributions: Floats, count: int) -> tuple[list[int], Floats]:
    """Drops, one by one, the unit whose loss adds least to the error of a ridge regression.

    It returns the units that are left, and the factors that make them stand in for all.
    """
    units = contributions.shape[1]
    products = contributions.T @ contributions + RIDGE * np.eye(units)
    kept = list(range(units))
    while True:
        inverse = np.linalg.inv(products[np.ix_(kept, kept)])
        scales = inverse @ products[kept].sum(axis=1)
        if len(kept) == count:
            return kept, scales
        saliencies = scales**2 / inverse.diagonal()
        kept.pop(np.argmin(saliencies))
