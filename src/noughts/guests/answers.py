"""Reads what a user's code returns, whether as plain Python, NumPy or torch."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from noughts.games.catalog import get_game
from noughts.games.game import Game, Position


class AnswerError(Exception):
    """The message says what is wrong with an answer."""


def plain(value: Any) -> Any:
    """Converts a value to numbers, text, lists and dicts, and drops dimensions with one item."""
    if isinstance(value, str | int | float | None):
        return value
    if hasattr(value, "items"):
        keys = map(_key, value.keys())
        values = (plain(one) for _, one in value.items())
        return dict(zip(keys, values, strict=True))
    # A torch distribution keeps its chances in `probs`.
    value = getattr(value, "probs", value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if not isinstance(value, Iterable) or isinstance(value, str):
        return value
    items = [item if type(item) is float else plain(item) for item in value]
    return items[0] if len(items) == 1 else items


def _key(key: Any) -> Any:
    simple = plain(key)
    return tuple(simple) if isinstance(simple, list) else simple


def move_of(answer: Any, game: Game) -> str | None:
    """Reads a move from its text, an action, or a row and a column. Gives None if it is none."""
    match answer:
        case str():
            return game.text_of(answer.replace(" ", "").replace(",", ""))
        case float() if answer.is_integer():
            return game.text_of(int(answer))
        case [action, None]:  # as Stable-Baselines3's `predict` gives it
            return move_of(action, game)
        case [int(row), int(column)] if 0 <= row < game.side and 0 <= column < game.side:
            return game.moves[game.side * row + column]
    return game.text_of(answer)


def numbers_of(answer: Any, game: Game, legal: Sequence[int] = ()) -> list[float] | None:
    """Reads a number for each action, or gives None if the answer has the wrong shape.

    The answer may be a list, a grid, a dict of moves, or a list for the `legal` actions alone.
    """
    given = answer if isinstance(answer, list) else [answer]
    if legal and len(given) == len(legal) and all(isinstance(one, int | float) for one in given):
        answer = dict(zip(legal, given, strict=True))
    try:
        if isinstance(answer, Mapping):
            by_move = {move_of(key, game): float(number) for key, number in answer.items()}
            if None in by_move:
                # One of its keys is no move.
                return None
            return [by_move.get(move, 0.0) for move in game.moves]
        rows = [row if isinstance(row, list) else [row] for row in answer]
        numbers = [0.0 if number is None else float(number) for row in rows for number in row]
    except (TypeError, ValueError):
        return None
    if isinstance(answer, str) or len(numbers) != len(game.moves):
        return None
    return numbers


def weights_of(answer: Any, legal: Sequence[int], game: Game, what: str) -> list[float]:
    """Reads and checks a weight for each action. Those of illegal actions are not yet masked."""
    weights = numbers_of(answer, game, legal)
    if weights is None:
        fault = f"should be {len(game.moves)} numbers, one for each legal move, or a dict of moves"
    elif not math.isfinite(sum(weights)) or min(weights) < 0:
        fault = "should be finite, and not below 0. Logits need a softmax"
    elif not any(weights[action] for action in legal):
        fault = "give no legal move a chance"
    else:
        return weights
    raise AnswerError(f"its {what} {fault}: {repr(answer)[:80]}")


def legal_move_of(answer: Any, position: Position) -> str:
    move = move_of(answer, get_game(position.game))
    if move is None:
        raise AnswerError(f"it returned {repr(answer)[:80]}, which is no move")
    if move not in position.legal:
        raise AnswerError(
            f"it played {move}, which is not legal. Legal: {' '.join(position.legal)}"
        )
    return move
