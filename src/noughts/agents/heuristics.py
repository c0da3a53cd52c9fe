"""Two tic-tac-toe agents that follow rules.

Source of the classic one: "Train a Terrible Tic-Tac-Toe AI" (June 2024).
"""

from collections.abc import Callable

import numpy as np

from noughts.agents.table import TableAgent, lowest
from noughts.games.game import Game
from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import CELLS, EMPTY, LINES, Boards
from noughts.games.tree import Flags, Ints

CENTRE = np.arange(CELLS) == 4
CORNERS = np.isin(np.arange(CELLS), (0, 2, 6, 8))


def heuristic(game: Game) -> TableAgent:
    """Rules that never lose: win, block, fork, forestall a fork, then centre, corner, edge."""
    tree, boards = game.tree, rules.open_boards()
    me = rules.mover(boards)
    wins = rules.completes_line(boards, me)
    blocks = rules.completes_line(boards, rules.other(me))
    forks = _each_move(boards, me, lambda after: rules.completes_line(after, me).sum(axis=1) > 1)

    # A move is safe if the opponent can't answer with a fork. A threat leaves just one answer.
    unfinished = tree.legal & (tree.children < tree.decisions)
    next_row = np.where(unfinished, tree.children, 0)
    answers = np.where(blocks.any(axis=1, keepdims=True), blocks, tree.legal)
    safe = ~(unfinished & (forks & answers)[next_row].any(axis=2))

    wishes = [wins, blocks, forks, safe & CENTRE, safe & CORNERS, safe]
    return TableAgent(lowest(_first_possible(wishes, tree.legal)), game=game.name)


def heuristic_classic(game: Game) -> TableAgent:
    boards = rules.open_boards()
    return TableAgent(np.eye(CELLS)[classic_teacher(boards, rules.mover(boards))], game=game.name)


def classic_teacher(boards: Boards, me: Ints) -> Ints:
    """The published teacher's move on any board with a free cell, legal or not."""
    you = rules.other(me)
    wishes = [
        rules.completes_line(boards, me),
        rules.completes_line(boards, you),
        _each_move(boards, me, lambda after: _open_lines(after, me) > 1),
        _each_move(boards, you, lambda after: _open_lines(after, you) > 1),
        CENTRE,
        CORNERS,
    ]
    return np.asarray(_first_possible(wishes, boards == EMPTY).argmax(axis=1))


def _open_lines(boards: Boards, mark: Ints) -> Ints:
    """The published stand-in for a fork, which is why this teacher can be beaten."""
    own = boards == mark[:, None]
    marks, gaps = own[:, LINES].sum(axis=2), (boards == EMPTY)[:, LINES].sum(axis=2)
    straight = ((marks == 1) & (gaps == 2))[:, :6].sum(axis=1)
    diagonal = ((marks == 2) & (gaps == 1))[:, 6:].sum(axis=1) * own[:, 4]
    return np.asarray(straight + diagonal)


def _each_move(boards: Boards, mark: Ints, test: Callable[[Boards], Flags]) -> Flags:
    """(boards, 9): whether the board passes the test once that cell is marked."""
    after = [np.where(np.arange(CELLS) == cell, mark[:, None], boards) for cell in range(CELLS)]
    return np.asarray(np.stack([test(board) for board in after], axis=1) & (boards == EMPTY))


def _first_possible(wishes: list[Flags], free: Flags) -> Flags:
    """The free cells that meet the earliest wish that any free cell meets."""
    chosen = free
    for wish in reversed(wishes):
        chosen = np.where((wish & free).any(axis=1, keepdims=True), wish & free, chosen)
    return chosen
