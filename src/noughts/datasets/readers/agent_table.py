"""An agent from a table in CSV, as `noughts export` prints it."""

from pathlib import Path

import numpy as np

from noughts.agents.names import Spec
from noughts.agents.table import TableAgent, in_proportion
from noughts.datasets.readers import cells
from noughts.datasets.readers.facts import UNREACHABLE, board_facts
from noughts.datasets.readers.findings import Findings, refuse_problems
from noughts.datasets.readers.head import open_table
from noughts.datasets.readers.layout import Layout, find_layout
from noughts.datasets.readers.options import ReadOptions
from noughts.datasets.readers.table import Field, Table
from noughts.games.registry import GameName
from noughts.games.tictactoe import rules
from noughts.games.tree import Floats, Ints
from noughts.support.errors import NoughtsError

# Probabilities that were rounded to two places can be this far from adding up to 1.
ROUNDING = 0.05
# A table has 4,520 rows, which take a megabyte or two.
MAX_BYTES = 20_000_000


def load(spec: Spec, game: GameName) -> TableAgent:
    path = spec.file or Path()
    table = open_table(path, MAX_BYTES)
    try:
        layout = find_layout(table, ReadOptions(format="table"))
    except NoughtsError as error:
        # The options that would describe another layout are not there for an agent.
        seen = getattr(error, "seen", error)
        raise NoughtsError(
            f"{seen} It should have the columns board,p0,...,p8, as `export` has."
        ) from None
    findings, tree = Findings(path.name), rules.game_tree()
    _, codes, chances = read_chances(table, layout, findings)
    refuse_problems([findings], "")
    policy = np.zeros(tree.legal.shape)
    policy[board_facts().position[codes]] = chances
    if len(missing := rules.open_boards()[~policy.any(axis=1)]):
        raise NoughtsError(
            f"{path.name} has no row for {len(missing):,} of the {tree.decisions:,} positions, "
            f"such as {rules.to_text(missing[:1])[0]}"
        )
    return TableAgent(in_proportion(policy), game=game)


def read_chances(table: Table, layout: Layout, findings: Findings) -> tuple[Ints, Ints, Floats]:
    """Gives the line, the board and the nine move probabilities of each sound row."""
    known = board_facts()
    fields: list[Field] = [layout.board_field, *(((at,), _chance) for at in layout.columns)]
    lines, values = table.read(fields, findings)
    codes, chances = values[:, 0].astype(np.int64), values[:, 1:]
    is_repeat = np.ones(len(codes), dtype=np.bool_)
    is_repeat[np.unique(codes, return_index=True)[1]] = False
    faults = {
        UNREACHABLE: ~known.reachable[codes],
        "the game is over, so there is no move to make": known.finished[codes],
        "a probability is below 0": (chances < 0).any(axis=1),
        "a cell that is taken has a probability": (chances * known.cells[codes]).any(axis=1),
        "the probabilities don't add up to 1": np.abs(chances.sum(axis=1) - 1) > ROUNDING,
        "this board already has a row": is_repeat,
    }
    sound = findings.sift(lines, faults)
    return lines[sound], codes[sound], chances[sound]


@cells.cached
def _chance(cell: str) -> float:
    return cells.number(cell) if cells.tidy(cell) else 0.0
