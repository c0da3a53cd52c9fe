"""Lines of play from the empty board: their symmetries, and those that leave neither side ahead."""

from collections.abc import Iterator

import numpy as np

from noughts.agents.searching import SearchAgent
from noughts.games.catalog import get_game, new_game
from noughts.games.game import Game, Position, random_opening

Line = tuple[str, ...]

# A value within this of 0 is balanced: an expected score from 45% to 55%.
BALANCE = 0.1
# A search this short throws out most openings, before a full one judges the rest.
SCREENING_SIMULATIONS = 200
# After this many openings in a row that won't do, any is taken.
PATIENCE = 1000


def images(game: Game, line: Line) -> list[Line]:
    """Returns the line in each symmetry of the board."""
    return [
        tuple(game.moves[turn[game.actions[move]]] for move in line) for turn in game.symmetries
    ]


def canonical(game: Game, line: Line) -> str:
    """Returns one board for all the lines that end in the same position, or in an image of it."""
    return min(new_game(game.name, moves=image).board for image in images(game, line))


def balanced_openings(judge: SearchAgent, plies: int, rng: np.random.Generator) -> Iterator[Line]:
    """Yields random openings that the judge finds level, with no two alike."""
    game = get_game(judge.game)
    searcher = judge.as_judge().fresh(judge.seed).searcher

    def imbalance(position: Position, simulations: int) -> float:
        searcher.restart(judge.seed)
        searcher.search(position, simulations=simulations)
        return abs(searcher.reports()[searcher.best_move].value or 0)

    def is_level(position: Position) -> bool:
        if imbalance(position, SCREENING_SIMULATIONS) > 1.5 * BALANCE:
            return False
        return imbalance(position, judge.config.search.simulations) <= BALANCE

    seen: set[str] = set()
    refused = 0
    while True:
        line, position = random_opening(game.start, plies, rng)
        if position.result is not None:
            continue
        will_do = is_level(position) and canonical(game, line) not in seen
        if not will_do:
            refused += 1
        if will_do or refused == PATIENCE:
            refused = 0
            seen.add(canonical(game, line))
            yield line
