"""Which stages of the shipped pipeline an edit reruns: those whose list of code it changes."""

import shutil
import sys

import pytest

from support import ROOT, SHIPPED, copy_project, edit, run

pytestmark = pytest.mark.slow


def entries(*sections):
    return {name for section in sections for name in SHIPPED.names(section)}


PIPELINE = sys.executable, "-m", "pipeline"
TORCH = entries("torch", "ultimate_nets", "selfplay", "deep_rl") | {"_speed"}
PLANNERS = {"vi_classic", "vi_harm", "vi_minimax", "safe_exploiter"}
CLASSIC = {"pruning_classic", "pruning_sweep", "bias_classic", "top_k_classic"}
TICTACTOE = entries("datasets", "tabular", "sklearn", "torch", "custom")


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reruns")
    copy_project(folder)
    shutil.copy(ROOT / "params.yaml", folder)
    shutil.copytree(ROOT / "agents", folder / "agents")
    run(*PIPELINE, "check", cwd=folder)
    return folder, lists_of_code(folder)


def lists_of_code(folder):
    run(*PIPELINE, "sources", cwd=folder)
    return {file.name: file.read_text() for file in (folder / "data/.sources").iterdir()}


@pytest.fixture
def rerun(checked, tmp_path):
    folder, before = shutil.copytree(checked[0], tmp_path / "copy"), checked[1]

    def after(change):
        change(folder)
        return {name for name, code in lists_of_code(folder).items() if code != before[name]}

    return after


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["web/loopback.py", "classroom/marking.py", "tracking/runs.py"], set()),
        (
            ["learn/supervised/mlp.py", "learn/deep_rl/alphazero.py"],
            entries("torch") | {"alphazero"},
        ),
        (["learn/torch_tools.py"], TORCH),
        (["learn/tabular/model_free.py"], entries("tabular") - PLANNERS | {"_speed"}),
        (
            ["search/ultimate/classic_net.py"],
            CLASSIC | entries("ultimate_nets") | {"ultimate_league"},
        ),
        (["report/templates/cards.html"], {"_report"}),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_an_edit_to_the_library(rerun, files, expected):
    assert rerun(lambda folder: [edit(folder / "src/noughts" / file) for file in files]) == expected


def test_ultimate_and_the_search_are_no_part_of_a_tictactoe_stage(rerun):
    files = ["games/ultimate/state.py", "search/mcts.py", "search/nnue/evaluator.py"]
    ran = rerun(lambda folder: [edit(folder / "src/noughts" / file) for file in files])
    assert ran >= entries("ultimate_datasets", "ultimate_nets", "books", "selfplay", "search")
    assert not ran & TICTACTOE


@pytest.mark.parametrize(
    ("library", "expected"),
    [("torch", TORCH), ("scikit-learn", entries("sklearn")), ("pytest", set())],
)
def test_a_new_pin(rerun, library, expected):
    def repin(folder):
        before, pinned, after = (folder / "constraints.txt").read_text().partition(f"\n{library}==")
        assert pinned
        (folder / "constraints.txt").write_text(f"{before}{pinned}9{after}")

    assert rerun(repin) == expected
