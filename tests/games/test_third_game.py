"""What the docs promise of a third game, for a 4x4 game added to a copy of the library."""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from noughts.experiment.results import Record
from support import ROOT, copy_project, noughts, run, write_params

pytestmark = pytest.mark.slow

REGISTRATION = {
    "registry.py": {
        '"ultimate-count"]': '"ultimate-count", "four"]',
        "\n}\n": '\n    "four": Registration("four", solved=False),\n}\n',
    },
    "catalog.py": {
        "    raise LookupError": '        case "four":\n'
        "            from noughts.games.four import position as four\n\n"
        "            return four.GAME\n    raise LookupError"
    },
}
FEW = {"game": "four", "baseline_games": 2}
ENTRIES = {
    "ultimate_datasets": {
        "games": {"game": "four", "source": "models/mcts", "games": 3, "simulations": 10}
    },
    "search": {
        "brief": {**FEW, "net": "models/none", "book": "models/none", "games": 2, "simulations": 50}
    },
    "deep_rl": {
        "deep": {
            **{"algorithm": "dqn", "opponent": "models/self", "steps": 500, "snapshots": 1},
            **{**FEW, "rating_games": 2},
        }
    },
    "custom": {"mine": {**FEW, "source": "mine.py"}},
    "tournaments": {
        "league": {
            "game": "four",
            "players": ["brief", "deep", "mine"],
            "anchor": "mine",
            "games": 2,
        }
    },
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("four")
    copy_project(folder)
    games = folder / "src/noughts/games"
    shutil.copytree(Path(__file__).with_name("four"), games / "four")
    for name, edits in REGISTRATION.items():
        text = (games / name).read_text()
        for old, new in edits.items():
            assert text.count(old) == 1
            text = text.replace(old, new)
        (games / name).write_text(text)
    (folder / "mine.py").write_text("def move(position): return position.legal[0]")
    write_params(folder, **ENTRIES)
    return folder


def python(library, *words):
    return run(sys.executable, *words, cwd=library, PYTHONPATH=str(library / "src")).stdout


def test_it_passes_the_conformance_tests_with_no_edit(library):
    tests = [str(ROOT / f"tests/{name}/test_conformance.py") for name in ("games",)]
    printed = python(library, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", "four", *tests)
    assert " passed" in printed


def test_the_commands_and_the_environments_play_it(library):
    options = {"cwd": library, "PYTHONPATH": str(library / "src")}
    assert noughts("perft", "3", "--game", "four", **options).stdout == f"{16 * 15 * 14}\n"
    asked = "mcts:simulations=200", "--game", "four", "--moves", "0 4 1 5 2 6", "--json"
    assert json.loads(noughts("analyse", *asked, **options).stdout)["move"] == "3"
    program = "import noughts; print(noughts.envs.gymnasium_env('four').reset(seed=1)[0].shape)"
    assert python(library, "-c", program) == "(3, 4, 4)\n"


def test_the_pipeline_builds_datasets_agents_and_tournaments_of_it(library):
    python(library, "-m", "pipeline", "check")
    for section, entries in ENTRIES.items():
        if section == "tournaments":
            python(library, "-m", "pipeline", "lineups")
        python(library, "-m", "pipeline", section, *entries)
    assert set(pd.read_parquet(library / "data/games/rows.parquet")["board"].map(len)) == {16}
    brief = Record.load(library / "models/brief").metrics
    assert brief["endgames/optimal_move_rate"] > brief["endgames/optimal_by_chance"]
    assert len((library / "reports/tournaments/league/games.txt").read_text().splitlines()) == 6
