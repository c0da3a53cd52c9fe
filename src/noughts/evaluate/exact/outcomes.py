"""How an agent's games end: the chance of each result, and the worst that an opponent can do.

A plain table is summed over the tree, a ply at a time. An agent whose games were recorded is
followed through them, since its memory may make one position end in two ways.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from noughts.agents.played import START, UNPLAYED
from noughts.agents.table import TableAgent
from noughts.games.catalog import get_game
from noughts.games.game import SEATS, Seat
from noughts.games.tree import Floats, Tree


class WorstCase(NamedTuple):
    result: int
    actions: list[int] | None
    """A shortest game that ends so. None if it loses only games that it had no time to play."""
    games: int
    """How many different games were looked at."""


def outcome_chances(x: TableAgent, o: TableAgent) -> Floats:
    """That X wins, that it is a draw, and that O wins."""
    tree = get_game(x.game).tree
    by_tables = tree.outcome_chances_everywhere(x.probabilities, o.probabilities)
    if not x.played and not o.played:
        return np.asarray(by_tables[0])
    known, children, plies = by_tables.tolist(), tree.children.tolist(), tree.ply.tolist()

    @functools.cache
    def chances(row: int, x_state: int, o_state: int) -> list[float]:
        if row >= len(plies) or x_state == o_state == UNPLAYED:
            return list(known[row])
        is_x = plies[row] % 2 == 0
        turn = x.turn(x_state, row) if is_x else o.turn(o_state, row)
        if not any(turn.probabilities):
            return [0.0, 0.0, 1.0] if is_x else [1.0, 0.0, 0.0]
        total = [0.0, 0.0, 0.0]
        for action, chance in enumerate(turn.probabilities):
            if chance:
                state = turn.next_states[action]
                states = (state, o_state) if is_x else (x_state, state)
                for outcome, later in enumerate(chances(children[row][action], *states)):
                    total[outcome] += chance * later
        return total

    return np.array(chances(0, START if x.played else UNPLAYED, START if o.played else UNPLAYED))


def chances_in_seat(agent: TableAgent, opponent: TableAgent, seat: Seat) -> Floats:
    """The agent's chances to win, draw and lose."""
    if seat == "x":
        return outcome_chances(agent, opponent)
    return outcome_chances(opponent, agent)[::-1]


def worst_case(agent: TableAgent, seat: Seat) -> WorstCase:
    """The worst result that an opponent can reach.

    Any move that the agent might play counts, however unlikely. Where it has none, it loses.
    """
    if agent.played:
        return _worst_played(agent, seat)
    return _worst_in_table(get_game(agent.game).tree, agent.probabilities, seat)


def own_rows(agent: TableAgent) -> list[int]:
    """The positions that the agent's own play leads to, the earliest first."""
    if agent.played:
        return sorted({row for _, row in agent.played})
    tree, own = get_game(agent.game).tree, set[int]()
    for seat in agent.seats:
        rows = np.zeros(1, np.int64)
        for ply in range(tree.longest_game):
            is_its_turn = ply % 2 == SEATS.index(seat)
            if is_its_turn:
                own.update(rows.tolist())
            possible = agent.probabilities[rows] > 0 if is_its_turn else tree.legal[rows]
            after = np.unique(tree.children[rows][possible])
            rows = after[after < tree.decisions]
    return sorted(own)


def _worst_in_table(tree: Tree, agent: Floats, seat: Seat) -> WorstCase:
    turn = SEATS.index(seat)
    result = tree.result * (1 if seat == "x" else -1)
    length, games = np.zeros_like(result), np.ones_like(result)
    worst_move = np.zeros(tree.decisions, dtype=np.int64)
    for ply, rows in tree.backwards():
        possible = agent[rows] > 0 if ply % 2 == turn else tree.legal[rows]
        children = tree.children[rows]
        harm = result[children] * (tree.longest_game + 1) + length[children]
        worst_move[rows] = np.where(possible, harm, np.inf).argmin(axis=1)
        reached = children[np.arange(len(children)), worst_move[rows]]
        result[rows], length[rows] = result[reached], length[reached] + 1
        games[rows] = (games[children] * possible).sum(axis=1)
        failed = rows.start + np.flatnonzero(~possible.any(axis=1))
        result[failed], length[failed], games[failed] = -1, 0, 1
    game, position = [], 0
    while length[position]:
        game.append(int(worst_move[position]))
        position = tree.children[position, game[-1]]
    return WorstCase(int(result[0]), game, int(games[0]))


class _Ending(NamedTuple):
    """The rest of a game. The least one is the worst for the agent."""

    result: int
    was_not_played: bool
    length: int
    actions: tuple[int, ...]


def _worst_played(agent: TableAgent, seat: Seat) -> WorstCase:
    """Only games that were really played count, so that the one shown can be played again."""
    tree, played = get_game(agent.game).tree, agent.played or {}
    children, plies = tree.children.tolist(), tree.ply.tolist()
    results = (tree.result * (1 if seat == "x" else -1)).tolist()

    def branches(state: int, row: int) -> Iterator[tuple[int, int]]:
        """Each action that was played from here, and the agent's state after it."""
        for action, child in enumerate(children[row]):
            if plies[row] % 2 != SEATS.index(seat):
                if child >= 0:
                    yield action, state
            elif played[state, row].next_states[action] != UNPLAYED:
                yield action, played[state, row].next_states[action]

    @functools.cache
    def worst(state: int, row: int) -> tuple[_Ending | None, int]:
        if row >= len(plies):
            return _Ending(results[row], False, 0, ()), 1
        if plies[row] % 2 == SEATS.index(seat):
            turn = played.get((state, row))
            if turn is None:
                return None, 0
            if not any(turn.probabilities):
                return _Ending(-1, not turn.was_asked, 0, ()), int(turn.was_asked)
        endings, games = [], 0
        for action, next_state in branches(state, row):
            rest, count = worst(next_state, children[row][action])
            games += count
            if rest:
                actions = (action, *rest.actions)
                endings.append(_Ending(rest.result, rest.was_not_played, len(actions), actions))
        return min(endings, default=None), games

    ending, games = worst(START, 0)
    if ending is None or ending.was_not_played:
        return WorstCase(-1, None, games)
    return WorstCase(ending.result, list(ending.actions), games)
