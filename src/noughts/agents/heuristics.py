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
    tree = game.tree
    boards = rules.open_boards()
    me = rules.mover(boards)
    wins = rules.completes_line(boards, me)
    blocks = rules.completes_line(boards, rules.other(me))
    forks = _each_move(boards, me, lambda after: rules.completes_line(after, me).sum(axis=1) > 1)

    # A move is safe if the opponent can't answer with a fork. A threat leaves just one answer.
    unfinished = tree.legal & (tree.children < tree.decisions)
    next_row = np.where(unfinished, tree.children, 0)
    answers = np.where(blocks.any(axis=1, keepdims=True), blocks, tree.legal)
    can_fork = np.asarray((forks & answers).any(axis=1))
    safe = ~(unfinished & can_fork[next_row])

    priorities = [wins, blocks, forks, safe & CENTRE, safe & CORNERS, safe]
    return TableAgent(lowest(_first_possible(priorities, tree.legal)), game=game.name)


def heuristic_classic(game: Game) -> TableAgent:
    """The published teacher, whose rules for forks are flawed."""
    boards = rules.open_boards()
    moves = classic_teacher(boards, rules.mover(boards))
    one_hot = np.eye(CELLS)[moves]
    return TableAgent(one_hot, game=game.name)


def classic_teacher(boards: Boards, me: Ints) -> Ints:
    """Gives the published teacher's move on any board with a free cell, legal or not."""
    you = rules.other(me)
    priorities = [
        rules.completes_line(boards, me),
        rules.completes_line(boards, you),
        _each_move(boards, me, lambda after: _open_lines(after, me) > 1),
        _each_move(boards, you, lambda after: _open_lines(after, you) > 1),
        CENTRE,
        CORNERS,
    ]
    return np.asarray(_first_possible(priorities, boards == EMPTY).argmax(axis=1))


def _open_lines(boards: Boards, mark: Ints) -> Ints:
    """Counts lines as the published test for a fork does, which is why it can be beaten."""
    own = boards == mark[:, None]
    marks = own[:, LINES].sum(axis=2)
    gaps = (boards == EMPTY)[:, LINES].sum(axis=2)
    # The first six lines are the rows and the columns. A diagonal counts only with the centre.
    straight = ((marks == 1) & (gaps == 2))[:, :6].sum(axis=1)
    diagonal = ((marks == 2) & (gaps == 1))[:, 6:].sum(axis=1) * own[:, 4]
    return np.asarray(straight + diagonal)


def _each_move(boards: Boards, mark: Ints, test: Callable[[Boards], Flags]) -> Flags:
    """Says, for each board and free cell, whether the test passes once that cell is marked."""
    after = [np.where(np.arange(CELLS) == cell, mark[:, None], boards) for cell in range(CELLS)]
    return np.asarray(np.stack([test(board) for board in after], axis=1) & (boards == EMPTY))


def _first_possible(priorities: list[Flags], free: Flags) -> Flags:
    """Picks, on each board, the free cells that meet the first rule that any of them meets."""
    chosen = free
    for rule in reversed(priorities):
        meeting = rule & free
        chosen = np.where(meeting.any(axis=1, keepdims=True), meeting, chosen)
    return chosen
