"""The stage that puts a trained champion into the package, run on a copy of the package."""

import json
import sys

import pytest
from ruamel.yaml import YAML

from noughts.agents.names import champion_folder
from noughts.guests.opening import load_agent
from support import commit, copy_project, run, stage, write_params

pytestmark = pytest.mark.slow


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_one_rule_sets_champion_is_replaced_and_the_others_is_kept(tmp_path):
    copy_project(tmp_path)
    write_params(tmp_path)
    entry = {"game": "ultimate", "net": "models/champion", "simulations": 2}
    entry |= {"games": 2, "baseline_games": 2}
    booked = {"algorithm": "deep_book", "positions": 1, "book_simulations": 2}
    entries = {
        "seed": 1,
        "search": {
            "booked": entry | booked | {"book": "models/none"},
            "bold": entry | {"book": "benchmarks/search/booked", "puct": 3.5},
        },
        "champion": {"ultimate": "benchmarks/search/bold", "ultimate-count": "models/champion"},
    }
    (tmp_path / "benchmarks").mkdir()
    YAML().dump(entries, tmp_path / "benchmarks/benchmarks.yaml")
    commit(tmp_path)
    stage(tmp_path, "search", "booked", "--benchmark")
    stage(tmp_path, "search", "bold", "--benchmark")
    run(sys.executable, "-m", "pipeline", "champion", cwd=tmp_path, PYTHONPATH="src")

    weights = tmp_path / "src/noughts/weights"
    assert contents(weights / "ultimate-count") == contents(champion_folder("ultimate-count"))
    before, after = contents(champion_folder("ultimate")), contents(weights / "ultimate")
    assert json.loads(after["search.json"])["puct"] == 3.5
    runs = [list(json.loads(files["training_runs.json"])) for files in (before, after)]
    assert runs[1] == [*runs[0], "booked", "bold"]
    assert len(load_agent(weights / "ultimate", "ultimate").book) == 1
