"""Parts that combine, with the learner and the evaluator of docs/architecture.md among them."""

import json
import re
import sys

import pandas as pd
import pytest
from ruamel.yaml import YAML

from noughts.agents.names import CHAMPION_SETTINGS, champion_folder
from noughts.agents.store import Stored
from noughts.experiment.own_files import OwnFiles
from noughts.experiment.project import Project
from noughts.experiment.results import Record
from noughts.support.files import digest
from support import ALWAYS_RUN, ROOT, edit, noughts, noughts_json, repro, run, runs, write_params

pytestmark = pytest.mark.slow

MANUAL = (ROOT / "docs/architecture.md").read_text()
FEW = {"games": 2, "baseline_games": 2, "book": "models/none", "simulations": 5}
PARAMS = {
    "datasets": {"searched": {"source": "models/mcts", "simulations": 20, "games": 50}},
    "tabular": {"exploiter": {"algorithm": "value_iteration", "opponent": "models/mobile"}},
    "ultimate_datasets": {"taught": {"source": "models/champion", "games": 2, "simulations": 5}},
    "selfplay": {
        "pupil": {
            **{"start": "models/none", "hidden": 8, "generations": 1, "games": 20},
            **{"simulations": 5, "rating_games": 2, "baseline_games": 2},
        }
    },
    "custom": {
        "ppo": {"source": "examples/maskable_ppo.py", "settings": {"steps": 1000}},
        "own": {
            **{"source": "examples/maskable_ppo.py", "game": "ultimate"},
            **{
                "settings": {"game": "ultimate", "steps": 500},
                "rating_games": 2,
                "baseline_games": 2,
            },
        },
    },
    "tournaments": {
        "mixed": {"game": "ultimate", "players": ["own", "hasty"], "anchor": "own", "games": 2}
    },
    "search": {
        "bolder": {**FEW, "net": "models/pupil", "puct": 2.0},
        "hasty": {**FEW, "net": "models/champion"},
    },
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("combined") / "project"
    noughts("init", folder.name, cwd=folder.parent)
    files = re.findall(r"`(agents/\S+\.py)`:\n\n```python\n(.*?)```", MANUAL, re.DOTALL)
    assert len(files) == 2
    for name, code in files:
        (folder / name).write_text(code)
    params = {section: dict(entries) for section, entries in PARAMS.items()}
    for text in re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL):
        for section, entries in YAML(typ="safe").load(text).items():
            params.setdefault(section, {}).update(entries)
    params["torch"]["linear"]["dataset"] = "data/searched"
    write_params(folder, **params)
    repro(folder)
    return folder


def record(project, name):
    return Record.load(project / "models" / name)


def test_a_new_torch_learner_is_graded_and_is_reproducible(project):
    linear = record(project, "linear")
    losses = [loss for _, loss in linear.curves["train/loss"]]
    assert len(linear.curves["grade/optimal_move_rate"]) == 21
    assert losses[-1] < losses[0] / 2
    assert linear.metrics["train/loss_ci_low"] < linear.metrics["train/loss"], "its seeds differ"
    before = digest(project / "models/linear/record.json")
    again = repro(
        project,
        "--force",
        "--single-item",
        "torch@linear",
        NOUGHTS_WORKERS="1",
        OMP_NUM_THREADS="2",
    )
    assert again == {"linear"}
    assert digest(project / "models/linear/record.json") == before


def test_a_new_evaluator_is_graded_exactly_and_can_be_an_opponent(project):
    mobile = record(project, "mobile")
    assert (mobile.params["guide"], mobile.metrics["grade/missed_win_rate"]) == (
        "agents.mobility:Mobility",
        0,
    )
    card = noughts_json("grade", "mobile", cwd=project / "agents")
    assert card["optimal_move_rate"] == mobile.metrics["grade/optimal_move_rate"]
    assert record(project, "exploiter").inputs["opponent"]["name"] == "mobile"


def test_a_search_entry_takes_a_self_play_net_and_changes_only_what_it_names(project):
    pupil, bolder = (Stored.load(project / "models" / name) for name in ("pupil", "bolder"))
    assert bolder.details["net"] == pupil.details["net"]
    assert bolder.details["net"]["shape"]["hidden"] == 8
    assert (bolder.arrays["value_rows"] == pupil.arrays["value_rows"]).all()
    assert bolder.details["settings"] == pupil.details["settings"] | {"puct": 2, "simulations": 5}


def test_a_search_entry_takes_the_champion_with_its_settings(project):
    settings = json.loads((champion_folder("ultimate") / CHAMPION_SETTINGS).read_text())
    assert record(project, "hasty").params.items() >= (settings | {"simulations": 5}).items()


def test_any_agent_teaches(project):
    games = (project / "data/taught/games.txt").read_text().splitlines()
    assert [json.loads(game.partition("#")[2])["x"] for game in games] == ["champion"] * 2
    assert pd.read_parquet(project / "data/searched/rows.parquet")["game"].nunique() == 50


def test_maskable_ppo_lands_in_mlflow_beside_the_built_in_learners(project):
    (ppo,), (built_in,) = runs(project, "ppo"), runs(project, "exploiter")
    grades = [
        {key for key in one.data.metrics if key.startswith("grade/")} for one in (ppo, built_in)
    ]
    assert grades[0] == grades[1]
    assert [step for step, _ in record(project, "ppo").curves["grade/win_rate_x"]] == [0, 500, 1000]
    assert (project / "mlartifacts" / ppo.info.run_id / "artifacts/saved/policy.npz").is_file()


def test_on_ultimate_a_users_learner_has_curves_and_its_logged_model_has_its_weights(
    project, tmp_path
):
    assert {"vs_random/score", "vs_uniform_100/score", "rating/elo"} <= record(
        project, "own"
    ).curves.keys()
    x_first = next(
        line for line in (project / "models/own/games.txt").open() if '"x": "own"' in line
    )
    moves = x_first.split()
    program = """
import sys, mlflow, noughts, pandas
model = mlflow.pyfunc.load_model(f"runs:/{sys.argv[1]}/model")
boards = [noughts.new_game("ultimate", moves=sys.argv[2:ply + 2]).board for ply in range(4, 16, 2)]
print(*model.predict(pandas.DataFrame({"board": boards})))
"""
    asked, uri = (
        [runs(project, "own")[0].info.run_id, *moves[:16]],
        f"sqlite:///{project}/mlflow.db",
    )
    done = run(sys.executable, "-c", program, *asked, cwd=tmp_path, MLFLOW_TRACKING_URI=uri)
    assert done.stdout.split() == moves[4:16:2]


def test_an_edit_to_a_users_learner_runs_its_stage_and_no_other(project):
    edit(project / "agents/linear.py")
    assert repro(project, "torch@linear", "search@mobile") - ALWAYS_RUN == {"linear"}


def test_whoever_plays_a_users_evaluator_depends_on_its_file(project):
    for section, name in (("tabular", "exploiter"), ("tournaments", "mixed")):
        assert OwnFiles(Project(project), section, name).declared == ["agents/mobility.py"]
    assert OwnFiles(Project(project), "search", "hasty").declared == []
