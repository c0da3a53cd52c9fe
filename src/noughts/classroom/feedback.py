"""What a student should hear: the main weakness, a crash to reproduce, and the first mistakes."""

import re
import shlex
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from noughts.agents.played import Fault
from noughts.agents.table import MEMORY, TableAgent
from noughts.classroom.assignment import Assignment
from noughts.classroom.marking import Mark
from noughts.evaluate.exact.grading import lost_game
from noughts.evaluate.exact.outcomes import own_rows
from noughts.games.catalog import get_game, new_game
from noughts.games.game import Position
from noughts.games.record import GameRecord
from noughts.guests.sources import ADAPTERS
from noughts.search.minimax import solve
from noughts.support.text import share

MISTAKES = 6
RESULTS = {1: "a win", 0: "a draw", -1: "a loss"}
# Below this a rate is rounding, and no flaw.
_NOTHING = 1e-9


@dataclass(frozen=True)
class Crash:
    position: Position
    fault: Fault
    command: str
    """It shows the fault again."""


@dataclass(frozen=True)
class Mistake:
    position: Position
    played: list[int]
    best: list[int]
    caption: str


@dataclass(frozen=True)
class Feedback:
    headline: str
    next_step: str
    crash: Crash | None = None
    lost: GameRecord | None = None
    replay: str = ""
    """The command that replays the lost game."""
    mistakes: tuple[Mistake, ...] = ()

    @property
    def boards(self) -> list[Position]:
        """The position after each move of the lost game."""
        if self.lost is None:
            return []
        position = get_game(self.lost.game).start
        boards = []
        for move in self.lost.moves:
            position = position.play(move)
            boards.append(position)
        return boards


def feedback_on(mark: Mark, assignment: Assignment) -> Feedback:
    headline, next_step = main_weakness(mark)
    table = mark.table
    if table is None:
        return Feedback(headline, next_step)
    crash = None
    if table.faults:
        fault = table.faults[0]
        where = ["--moves", " ".join(fault.moves)] if fault.moves else ["--board", fault.board]
        limit = ["--timeout", "5"] if fault.hung else []
        command = _command(["analyse", mark.file, *where, *limit], assignment)
        crash = Crash(new_game(table.game, board=fault.board), fault, command)
    if mark.row["status"] == "error":
        return Feedback(headline, next_step, crash)
    lost = lost_game(table)
    replay = ""
    if lost:
        # The agent's last move is the one to look at, or its next if it has none.
        moves = lost.moves if lost.forfeit else lost.moves[:-2]
        limit = ["--timeout", "5"] if crash and crash.fault.hung else []
        replay = _command(["analyse", mark.file, "--moves", " ".join(moves), *limit], assignment)
    return Feedback(headline, next_step, crash, lost, replay, _first_mistakes(table))


def main_weakness(mark: Mark) -> tuple[str, str]:
    """A sentence that says what matters most, and one that says what to do about it."""
    row, table = mark.row, mark.table
    if row["status"] == "error":
        return "Your agent could not be graded.", "Fix the error below, and grade it again."
    if row["status"] == "ambiguous":
        return "It is not clear which file is your agent.", "Hand in just one version of it."
    if row["status"] == "incomplete":
        return (
            "What was graded may not be the agent that you meant.",
            "Fix what the note below describes, and grade it again.",
        )
    if table is None:
        return _weakness_in_games(row)
    if table.fault:
        return _weakness_in_answers(table)
    return _weakness_in_moves(row, table)


def _weakness_in_answers(table: TableAgent) -> tuple[str, str]:
    if not table.faults:
        return (
            "Your agent is too slow to be asked about every position.",
            "Remember positions that you have already searched, or prune with alpha-beta.",
        )
    if table.faults[0].hung:
        return (
            "Your agent does not finish thinking on some boards.",
            "Look for a loop that can't end, or a search that takes too long, on the board below.",
        )
    failed = len({fault.board for fault in table.faults})
    positions = "1 position" if failed == 1 else f"{failed:,} positions"
    return f"Your agent fails in {positions}.", "Start with the board below."


def _weakness_in_moves(row: dict[str, Any], table: TableAgent) -> tuple[str, str]:
    thrown, unblocked = row["thrown_win_rate"], row["costly_missed_block_rate"]
    if thrown > _NOTHING and thrown >= unblocked / 2:
        return (
            f"Your agent misses {_percent(row['missed_win_rate'])} of wins in one.",
            "Before anything else, have it look for a move that completes a line.",
        )
    if unblocked > _NOTHING:
        return (
            f"Your agent misses {_percent(row['missed_block_rate'])} of the blocks that it needs.",
            "When it can't win at once, have it block the opponent's two in a row.",
        )
    loses = row["unbeatable"] == 0
    if table.caveat == MEMORY and (loses or row["optimal_move_rate"] < 1 - _NOTHING):
        return (
            "Your agent's move depends on what it was asked before.",
            "Check what it keeps from one move to the next, such as a cache or a counter.",
        )
    if row["optimal_move_rate"] < 1 - _NOTHING:
        flawed = _percent(1 - row["optimal_move_rate"])
        return (
            f"Your agent sees one move ahead, but goes wrong in {flawed} of positions.",
            "Have it look further: a fork, which makes two threats at once, can't be blocked.",
        )
    return "Your agent made no mistake.", "There is nothing to fix."


def _weakness_in_games(row: dict[str, Any]) -> tuple[str, str]:
    if "error" in row:
        return "Your agent forfeits some games.", "Fix the error below, and grade it again."
    for opponent, name in (("random", "random play"), ("uniform_100", "a short tree search")):
        if row[f"vs_{opponent}/score_low"] <= 0.5:
            return (
                f"Your agent is not clearly better than {name}.",
                "Have it take small boards, and not send the opponent where they can take one.",
            )
    return (
        f"Your agent scores {_percent(row['vs_mcts/score'])} against a tuned tree search.",
        "To gain more, search deeper or judge positions better.",
    )


def _first_mistakes(table: TableAgent) -> tuple[Mistake, ...]:
    """Lists the agent's earliest mistakes, starting with those that its own play leads to."""
    tree = get_game(table.game).tree
    solution = solve(tree)
    wrong = (table.probabilities > 0) & ~solution.optimal & table.graded[:, None]
    has_one = np.asarray(wrong.any(axis=1))
    rows = dict.fromkeys([*own_rows(table), *has_one.nonzero()[0].tolist()])
    mistakes = []
    for row in [row for row in rows if has_one[row]][:MISTAKES]:
        values = solution.move_value[row].tolist()
        played = wrong[row].nonzero()[0].tolist()
        best = solution.optimal[row].nonzero()[0].tolist()
        by_result = defaultdict(list)
        for move in played:
            by_result[values[move]].append(str(move))
        before = RESULTS[values[best[0]]]
        caption = " ".join(
            f"Playing {' or '.join(moves)} turns {before} into {RESULTS[after]}."
            for after, moves in sorted(by_result.items())
        )
        mistakes.append(Mistake(tree.positions[row], played, best, caption))
    return tuple(mistakes)


def _command(words: list[str], assignment: Assignment) -> str:
    if assignment.adapter:
        is_built_in = assignment.adapter in ADAPTERS
        words += ["--adapter", assignment.adapter if is_built_in else Path(assignment.adapter).name]
    return " ".join(["noughts", *map(_quoted, words)])


def _quoted(word: str) -> str:
    """Quotes a word. Double quotes work in every shell, but are safe only around plain text."""
    if word.startswith("-") and not word.startswith("--"):
        word = f"./{word}"
    is_plain = re.fullmatch(r"[\w ./()-]*", word)
    return f'"{word}"' if is_plain and shlex.quote(word) != word else shlex.quote(word)


def _percent(rate: float) -> str:
    return f"{rate:.0%}" if 0.01 <= rate <= 0.99 else share(rate)
