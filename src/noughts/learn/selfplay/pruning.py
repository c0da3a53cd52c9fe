"""A smaller net from a trained one, to go on training.

Source: Hassibi and Stork, "Optimal Brain Surgeon" (1993), on whole units.
"""

import numpy as np
import torch

from noughts.learn.selfplay.model import SECOND_GAIN, ValueModel
from noughts.learn.selfplay.sparse_inputs import Batch
from noughts.search.nnue.shape import SECOND_UNITS

RIDGE = 1e-3


@torch.no_grad()
def pruned(model: ValueModel, hidden: int, sample: Batch) -> ValueModel:
    """Drops, one by one, the unit that the others can best stand in for on the sample.

    It goes by what the outputs read of the first layer. The second gets a dropped unit's mean.
    """
    units, weights = model.units(sample).numpy().astype(float), model.floats()
    forced, (heads, second_heads) = sample.forced, np.split(weights["heads"], [-SECOND_UNITS], -1)
    means = np.array(
        [units[forced == at].mean(0) if at in forced else units[0] for at in range(10)]
    )
    shares = (units - means[forced]) * heads[forced, 0]
    products, kept = shares.T @ shares + RIDGE * np.eye(len(shares.T)), list(range(len(shares.T)))
    while True:
        inverse = np.linalg.inv(products[np.ix_(kept, kept)])
        scales = inverse @ products[kept].sum(axis=1)
        if len(kept) == hidden:
            break
        kept.pop(np.argmin(scales**2 / inverse.diagonal()))
    smaller, new_heads = ValueModel(hidden), heads[..., kept] * scales
    lost = (heads * means[:, None]).sum(-1) - (new_heads * means[:, None, kept]).sum(-1)
    sums = np.delete(weights["second"] * units.mean(0), kept, axis=1).sum(axis=1) * SECOND_GAIN
    second_bias = weights["bias"][-SECOND_UNITS:] + np.resize(sums, SECOND_UNITS)
    smaller.set_floats(
        {
            "rows": weights["rows"][:, kept],
            "second": weights["second"][:, kept],
            "bias": np.concatenate([weights["bias"][kept], second_bias]),
            "heads": np.concatenate([new_heads, second_heads], axis=-1),
            "head_bias": weights["head_bias"] + lost,
        }
    )
    smaller.clamp()
    return smaller
