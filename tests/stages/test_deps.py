"""What dvc.yaml lists is all the code that each stage can run, and not the rest of the library."""

import graphlib
from pathlib import Path

import grimp
import pytest
from ruamel.yaml import YAML

from noughts.experiment.sections import SECTIONS
from noughts.learn.choices import FAMILIES, LEARNERS
from support import ROOT

STAGES = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]
BUILDING = ["enumerate", "builtin", *SECTIONS]


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("noughts", exclude_type_checking_imports=True, cache_dir=None)


def is_a_dep(file, stage):
    return any(
        Path(file).is_relative_to(dep) for dep in STAGES[stage].get("do", STAGES[stage])["deps"]
    )


def file_of(module):
    path = Path("src", *module.split("."))
    return path / "__init__.py" if (ROOT / path).is_dir() else path.with_suffix(".py")


def modules_run_by(stage, graph):
    """`learn.choices` imports only the learner that is asked for, which must be of the family."""
    about = SECTIONS.get(stage)
    if about is None:
        waiting = [f"noughts.stages.{stage}"]
    elif about.family is None:
        waiting = [f"noughts.stages.{about.makes}"]
    else:
        learners = [LEARNERS.built_in(name).__module__ for name in FAMILIES[about.family]]
        waiting = ["noughts.stages.train", *learners]
    waiting += ["noughts.stages.guards", "noughts.experiment.pin"]
    waiting += ["noughts.api", "noughts.envs"] if stage == "custom" else []
    found = set()
    while waiting:
        if (module := waiting.pop()) not in found:
            found.add(module)
            imported = graph.find_modules_directly_imported_by(module)
            waiting += ["noughts.learn.learner"] if module == "noughts.learn.choices" else imported
    return found


@pytest.mark.parametrize("stage", BUILDING)
def test_a_stage_depends_on_every_module_that_it_imports(stage, graph):
    files = map(file_of, modules_run_by(stage, graph))
    assert [file for file in files if not is_a_dep(file, stage)] == []


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("web/static/app.js", []),
        ("cli/grade.py", []),
        ("report/templates/cards.html", []),
        ("tracking/sync.py", []),
        ("classroom/marking.py", []),
        ("learn/tabular/model_free.py", ["tabular"]),
        ("learn/supervised/mlp.py", ["sklearn", "torch", "ultimate_nets"]),
        ("learn/deep_rl/dqn.py", ["deep_rl"]),
        ("weights/ultimate/model.npz", BUILDING),
    ],
)
def test_what_an_edit_builds_again(file, stages):
    assert [stage for stage in BUILDING if is_a_dep(f"src/noughts/{file}", stage)] == stages


def test_no_modules_import_each_other_in_a_circle(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert len(order) == len(graph.modules) > 200
