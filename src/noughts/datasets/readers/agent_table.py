"""An agent from a table in CSV, as `noughts export` prints it."""

import csv
from contextlib import suppress
from pathlib import Path

import numpy as np

from noughts.agents.names import Spec
from noughts.agents.table import TableAgent, in_proportion
from noughts.datasets.readers.board_tables import board_facts, sift_table
from noughts.datasets.readers.findings import Findings, refuse_problems
from noughts.datasets.readers.layouts import TABLE
from noughts.datasets.readers.placement import best_placement, split_each_way
from noughts.datasets.readers.sheet import read_sheet
from noughts.datasets.readers.text import first_lines
from noughts.games.registry import GameName
from noughts.games.tictactoe import rules
from noughts.support.errors import NoughtsError


def is_a_table(path: Path) -> bool:
    """Whether it has a table's header, or else a board and nine numbers on each row."""
    with suppress(NoughtsError, OSError, csv.Error):
        return best_placement(TABLE, split_each_way(first_lines(path)))[0] >= 0.5
    return False


def load(spec: Spec, game: GameName) -> TableAgent:
    path = spec.file or Path()
    placement = best_placement(TABLE, split_each_way(first_lines(path)))[1]
    if placement is None:
        raise NoughtsError(f"{path.name} should have the columns board,p0,...,p8, as `export` has.")
    findings, tree = Findings(path.name), rules.game_tree()
    codes, chances = sift_table(read_sheet(path, placement, findings), findings)
    refuse_problems([findings], "")
    table = np.zeros(tree.legal.shape)
    table[board_facts().position[codes]] = chances
    if len(missing := rules.open_boards()[~table.any(axis=1)]):
        raise NoughtsError(
            f"{path.name} has no row for {len(missing):,} of the {tree.decisions:,} positions, "
            f"such as {rules.to_text(missing[:1])[0]}"
        )
    return TableAgent(in_proportion(table), game=game)
