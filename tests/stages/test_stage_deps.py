"""An import that is no dependency of its stage would let an edit go unnoticed."""

from pathlib import PurePosixPath

import grimp
import pytest
from ruamel.yaml import YAML

from pipeline.__main__ import STAGES
from support import ROOT

GRAPH = grimp.build_graph("noughts", "pipeline", cache_dir=None)
# The champion's legs are exempt: benchmarks/dvc.yaml says why.
DEFINITIONS = {
    folder + name: stage.get("do", stage)
    for folder in ("", "benchmarks/")
    for name, stage in YAML(typ="safe").load(ROOT / folder / "dvc.yaml")["stages"].items()
    if not stage.get("always_changed") and folder + name != "benchmarks/selfplay"
}


def imported_files(stage):
    module = f"pipeline.{STAGES[stage['cmd'].split('-m pipeline ')[1].split()[0]]}"
    for name in {module} | GRAPH.find_upstream_modules(module):
        folder = "" if name.startswith("pipeline") else "src/"
        yield PurePosixPath(f"{folder}{name.replace('.', '/')}.py")


@pytest.mark.parametrize("name", DEFINITIONS)
def test_deps_cover_imports(name):
    stage = DEFINITIONS[name]
    files = list(imported_files(stage))
    deps = [dep.removeprefix("../") for dep in stage["deps"]]
    assert len(files) > 3
    assert [str(f) for f in files if not any(f.is_relative_to(dep) for dep in deps)] == []


@pytest.mark.parametrize(
    "name", ["enumerate", "builtin", "datasets", "tabular", "sklearn", "torch", "custom"]
)
def test_ultimate_code_retrains_no_tictactoe_agent(name):
    search = PurePosixPath("src/noughts/ultimate/mcts.py")
    assert not any(search.is_relative_to(dep) for dep in DEFINITIONS[name]["deps"])
