"""Tic-tac-toe again, on strings and by recursion, to check the array code against."""

from fractions import Fraction
from functools import cache

LINES = ["012", "345", "678", "036", "147", "258", "048", "246"]
EMPTY = "." * 9


def mover(board):
    return "x" if board.count("x") == board.count("o") else "o"


def winner(board):
    for line in LINES:
        marks = {board[int(cell)] for cell in line}
        if marks in ({"x"}, {"o"}):
            return marks.pop()
    return None


def moves(board):
    return [] if winner(board) else [cell for cell in range(9) if board[cell] == "."]


def play(board, cell):
    return board[:cell] + mover(board) + board[cell + 1 :]


def score(board):
    return {"x": 1, "o": -1, None: 0}[winner(board)]


@cache
def minimax(board):
    best = max if mover(board) == "x" else min
    return best((minimax(play(board, cell)) for cell in moves(board)), default=score(board))


def optimal_moves(board):
    return [cell for cell in moves(board) if minimax(play(board, cell)) == minimax(board)]


def uniformly(board):
    return {cell: Fraction(1, len(moves(board))) for cell in moves(board)}


def chance(result, x, o):
    """The chance of a result (1, 0 or -1 for X) between two functions from board to chances."""

    @cache
    def visit(board):
        if not moves(board):
            return int(score(board) == result)
        choices = (x if mover(board) == "x" else o)(board)
        return sum(p * visit(play(board, cell)) for cell, p in choices.items())

    return visit(EMPTY)


def worst_case(agent, seat):
    @cache
    def visit(board):
        if not moves(board):
            return score(board) * (1 if seat == "x" else -1)
        cells = agent(board) if mover(board) == seat else moves(board)
        return min(visit(play(board, cell)) for cell in cells)

    return visit(EMPTY)
