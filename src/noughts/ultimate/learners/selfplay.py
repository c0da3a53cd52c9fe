"""Self-play: play with the current net, train on recent games, measure, and repeat."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from noughts.core import seeds, torch_setup
from noughts.core.results import Metrics
from noughts.ultimate.agent import SearchAgent, brief_agent
from noughts.ultimate.learners.selfplay_games import Experience, gather, play_generation
from noughts.ultimate.learners.sparse_inputs import batch_of
from noughts.ultimate.learners.value_training import Arrays, ValueModel, train
from noughts.ultimate.settings import SelfPlay

FRESH_SAMPLE = 20_000


@dataclass(frozen=True)
class Generation:
    """With the last `window` of these, a run can go on exactly as if it had never stopped."""

    number: int
    weights: Arrays
    experience: Experience
    metrics: Metrics


def initial_model(settings: SelfPlay, start: SearchAgent | None, seed: int) -> ValueModel:
    device = torch_setup.prepare(settings.device, seeds.derive(seed, "value net"))
    model = ValueModel(settings.hidden)
    if start is not None:
        model.set_integers(start.arrays)
    return model.to(device)


def generations(
    model: ValueModel, settings: SelfPlay, seed: int, earlier: list[Generation]
) -> Iterator[Generation]:
    """Trains `model` in place, going on from the last of `earlier`."""
    window = deque((generation.experience for generation in earlier), maxlen=settings.window)
    if earlier:
        model.set_floats(earlier[-1].weights)
    for number in range(earlier[-1].number + 1 if earlier else 1, settings.generations + 1):
        player = brief_agent(settings, model.integers(), settings.simulations)
        fresh = play_generation(player, settings, seeds.derive(seed, "games", number))
        window.append(fresh)
        fresh_loss = _loss(model, fresh)

        progress = (number - 1) / max(settings.generations - 1, 1)
        rate = settings.learning_rate ** (1 - progress) * settings.learning_rate_end**progress
        loss = train(
            model,
            *gather(list(window)),
            steps=max(round(settings.passes * len(fresh.targets) / settings.batch_size), 1),
            batch_size=settings.batch_size,
            learning_rate=rate,
            luck=seeds.generator(seed, "batches", number),
        )
        metrics = {
            "train/loss": torch_setup.finite_loss(loss, number),
            "train/loss_on_new_games": fresh_loss,
            "train/games": number * settings.games,
        }
        yield Generation(number, model.floats(), fresh, metrics)


def _loss(model: ValueModel, experience: Experience) -> float:
    states, targets = experience.states[:FRESH_SAMPLE], experience.targets[:FRESH_SAMPLE]
    with torch.no_grad():
        values = model(batch_of(states, np.zeros(len(states), dtype=np.int64)))
    return float(np.mean((values.cpu().numpy() - targets) ** 2))
