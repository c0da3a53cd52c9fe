"""A smaller net from a trained one, to go on training.

Source: Hassibi and Stork, "Optimal Brain Surgeon" (1993), on whole units.
"""

import numpy as np
import torch

from noughts.learn.selfplay.model import ValueModel
from noughts.learn.selfplay.sparse_inputs import Batch

RIDGE = 1e-3


@torch.no_grad()
def pruned(model: ValueModel, hidden: int, sample: Batch) -> ValueModel:
    """Drops, one by one, the unit that the others can best stand in for on the sample."""
    units, weights = model.units(sample).numpy().astype(float), model.floats()
    forced, heads = sample.forced, weights["heads"]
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
    first_layer = {"rows": weights["rows"][:, kept], "bias": weights["bias"][kept]}
    smaller.set_floats(first_layer | {"heads": new_heads, "head_bias": weights["head_bias"] + lost})
    smaller.clamp()
    return smaller
