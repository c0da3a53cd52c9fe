"""Lines of play from the empty board: their symmetries, and those that leave neither side ahead."""

from collections.abc import Iterator

import numpy as np

from noughts.agents.searching import SearchAgent
from noughts.games.game import Game, get_game, new_game, random_opening

Line = tuple[str, ...]

# A value within this of 0 is balanced: an expected score from 45% to 55%.
BALANCE = 0.1
GLANCE = 200
# After this many openings in a row that won't do, any is taken.
PATIENCE = 1000


def images(game: Game, line: Line) -> list[Line]:
    return [
        tuple(game.moves[turn[game.actions[move]]] for move in line) for turn in game.symmetries
    ]


def canonical(game: Game, line: Line) -> str:
    """The same board for all the lines that end in one position, or in an image of it."""
    return min(new_game(game.name, moves=image).board for image in images(game, line))


def balanced_openings(judge: SearchAgent, plies: int, rng: np.random.Generator) -> Iterator[Line]:
    """Random ones that the judge finds level, at a glance and then in full, and no two alike."""
    game, seen = get_game(judge.game), set[str]()
    searcher = judge.as_judge().fresh(judge.seed).searcher

    def is_level(simulations: int, within: float) -> bool:
        searcher.restart(judge.seed)
        searcher.search(position, simulations=simulations)
        return abs(searcher.reports()[searcher.best_move].value or 0) <= within

    refused, in_full = 0, judge.config.search.simulations
    while True:
        line, position = random_opening(game.start, plies, rng)
        if position.result is not None:
            continue
        will_do = is_level(GLANCE, 1.5 * BALANCE) and is_level(in_full, BALANCE)
        refused = 0 if will_do and canonical(game, line) not in seen else refused + 1
        if refused % PATIENCE == 0:
            seen.add(canonical(game, line))
            yield line
