"""Calls a user's `evaluate`, and checks what it returns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from noughts.games.catalog import get_game
from noughts.games.game import Game, Position
from noughts.guests.answers import AnswerError, plain, weights_of


def planes_of(observations: list[str], game: Game) -> NDArray[np.float32]:
    """Makes a batch of planes from observations that are spelled in the digits 0 and 1."""
    digits = np.frombuffer("".join(observations).encode(), np.uint8) == ord("1")
    return np.array(digits, np.float32).reshape(len(observations), 3, game.side, game.side)


def top_prior(model: Any, position: Position) -> int:
    """The action that a model plays when it does not search."""
    (priors,), _ = evaluate(model, position.observation()[None], get_game(position.game))
    return int(np.where(position.action_mask(), priors, -1).argmax())


def evaluate(
    model: Any, planes: NDArray[np.float32], game: Game
) -> tuple[list[list[float]], list[float]]:
    """The priors and the value of each observation."""
    count = len(planes)
    # The third plane marks the legal moves.
    masks = planes[:, 2].reshape(count, -1) > 0
    answer = model.evaluate(planes, masks.copy())
    try:
        priors, values = (np.array(plain(part), dtype=np.float64) for part in answer)
        priors, values = priors.reshape(masks.shape), values.reshape(count)
    except (TypeError, ValueError):
        shapes = f"priors of shape {masks.shape} and values of shape ({count},)"
        raise AnswerError(f"`evaluate` should return {shapes}") from None
    if not np.isfinite(values).all():
        raise AnswerError("its values should be finite")
    is_finite = np.isfinite(priors).all(axis=1)
    is_sound = is_finite & (priors.min(axis=1) >= 0) & (priors * masks).any(axis=1)
    for row in np.flatnonzero(~is_sound):
        # This raises the error that says what is wrong with the row.
        weights_of(priors[row].tolist(), np.flatnonzero(masks[row]).tolist(), game, "priors")
    return [row.tolist() for row in priors], values.clip(-1, 1).tolist()
