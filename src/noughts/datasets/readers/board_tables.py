"""Checks tables of tic-tac-toe boards against the rules. A board is known here by its code."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noughts.agents.table import TOLERANCE
from noughts.datasets.classic_files import NO_MOVE_IN_VALUES
from noughts.datasets.readers.contents import Contents
from noughts.datasets.readers.findings import WHOLE_FILE, Findings
from noughts.datasets.readers.sheet import Sheet
from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import EMPTY, O, X
from noughts.games.tree import NO_MOVE, Flags, Ints

UNFINISHED = -1
# Probabilities that were rounded to two places can be this far from adding up to 1.
ROUNDING = 0.05
UNREACHABLE = "no game reaches this board"
OCCUPIED = "the move is on a cell that is taken"


class BoardFacts:
    """Facts about all 19,683 boards, so that a million rows cost a look-up each."""

    def __init__(self) -> None:
        boards = rules.every_board()
        self.cells = boards
        self.text = np.array(rules.to_text(boards), dtype=object)
        self.position = rules.find(boards)
        self.reachable = self.position != NO_MOVE
        self.loose = np.isin(np.arange(len(boards)), rules.encode(rules.loose_boards()))
        self.ply = rules.plies(boards)
        self.mover = rules.mover(boards)
        self.finished = rules.is_finished(boards)
        self.swapped = rules.encode(rules.swap_marks(boards))
        ended = np.array([O, 0, X])[rules.result_for_x(boards) + 1]
        self.winner = np.where(self.finished, ended, UNFINISHED)

    def taken(self, codes: Ints, moves: NDArray[Any]) -> Flags:
        return np.asarray((moves >= 0) & (self.cells[codes, moves] != EMPTY))


board_facts = functools.cache(BoardFacts)


def contents_of(name: str, codes: Ints, **columns: NDArray[Any]) -> Contents:
    def dataset() -> pd.DataFrame:
        rows = pd.DataFrame(
            {"board": board_facts().text[codes], "mover": board_facts().mover[codes]} | columns
        )
        return rows[rows["move"] >= 0].reset_index(drop=True) if "move" in rows else rows

    x_wins = int((board_facts().winner[codes] == X).sum())
    return Contents(name, "tictactoe", len(codes), np.unique(codes), x_wins, None, dataset)


def _sift_loose(sheet: Sheet, codes: Ints, faults: dict[str, Flags], findings: Findings) -> Flags:
    sound = findings.sift(sheet.lines, {UNREACHABLE: ~board_facts().loose[codes], **faults})
    findings.note(
        sheet.lines[sound & ~board_facts().reachable[codes]],
        "play went on after a win. The classic enumeration has such boards, so they are kept",
    )
    return sound


def states(sheet: Sheet, findings: Findings) -> Contents:
    codes = rules.encode(sheet.values[:, :9])
    # Here a draw is -1 and an unfinished game 0, the other way round from `BoardFacts.winner`.
    stated = np.array([0, UNFINISHED, X, O])[sheet.values[:, 9] + 1]
    faults = {"the result is not the board's": stated != board_facts().winner[codes]}
    return contents_of("states", codes[_sift_loose(sheet, codes, faults, findings)])


def values(sheet: Sheet, findings: Findings) -> Contents:
    codes, moves = sheet.values[:, :2].astype(np.int64).T
    finished = board_facts().finished[codes]
    faults = {
        "the game is over, so the move should be -2": finished & (moves != NO_MOVE_IN_VALUES),
        "the game is not over, so the move should be a cell": ~finished & (moves < 0),
        OCCUPIED: board_facts().taken(codes, moves),
    }
    sound = _sift_loose(sheet, codes, faults, findings)
    return contents_of("values", codes[sound], move=moves[sound])


def endgame(sheet: Sheet, findings: Findings) -> Contents:
    codes = rules.encode(sheet.values[:, :9] % 3)
    faults = {
        UNREACHABLE: ~board_facts().reachable[codes],
        "the game is not over": ~board_facts().finished[codes],
        "the label is not the board's": (board_facts().winner[codes] == X)
        != (sheet.values[:, 9] > 0),
    }
    return contents_of("endgame", codes[findings.sift(sheet.lines, faults)])


def sift_table(sheet: Sheet, findings: Findings) -> tuple[Ints, NDArray[np.float64]]:
    """The boards of an agent's table, and their move probabilities."""
    known = board_facts()
    codes = sheet.values[:, 0].astype(np.int64)
    chances = sheet.values[:, 1:]
    faults = {
        UNREACHABLE: ~known.reachable[codes],
        "the game is over, so there is no move to make": known.finished[codes],
        "a probability is below 0": (chances < 0).any(axis=1),
        "a cell that is taken has a probability": (chances * known.cells[codes]).any(axis=1),
        "the probabilities don't add up to 1": np.abs(chances.sum(axis=1) - 1) > ROUNDING,
        "this board already has a row": pd.Series(codes).duplicated().to_numpy(),
    }
    sound = findings.sift(sheet.lines, faults)
    return codes[sound], chances[sound]


def table(sheet: Sheet, findings: Findings) -> Contents:
    codes, chances = sift_table(sheet, findings)
    likeliest = chances >= chances.max(axis=1, keepdims=True, initial=0) - TOLERANCE
    if chances[~likeliest].any():
        findings.note(WHOLE_FILE, "a learner is shown only each board's likeliest moves")
    row, move = np.nonzero(likeliest)
    by_move = contents_of("table", codes[row], move=move)
    return Contents("table", "tictactoe", len(codes), by_move.boards, 0, None, by_move.dataset)


CHECKS: dict[str, Callable[[Sheet, Findings], Contents]] = {
    "states": states,
    "values": values,
    "endgame": endgame,
    "table": table,
}
