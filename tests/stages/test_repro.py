"""The real `dvc repro` on small params. A test that changes the project gets a copy of it."""

import copy
import csv
import json
import shutil
import sys
from pathlib import Path

import pytest

from noughts.experiment.project import Project
from noughts.learn.learner import snapshot_steps
from noughts.report.lab import Lab
from noughts.support.files import digest
from support import (
    ALWAYS_RUN,
    ROOT,
    client,
    commit,
    copy_project,
    edit,
    noughts,
    noughts_json,
    outputs,
    repro,
    run,
    runs,
    write_params,
)

pytestmark = pytest.mark.slow

LEARNER = {"algorithm": "q_learning", "opponent": "models/self", "episodes": 3000, "alpha": 0.2}
SMALL = {
    "datasets": {
        "games": {"source": "models/vi", "games": 200, "noise": 0.5},
        "imported": {"kind": "file", "source": "data/expert/games.txt"},
    },
    "tabular": {"vi": {"algorithm": "value_iteration", "opponent": "models/random"}, "q": LEARNER},
    "sklearn": {
        "forest": {
            "estimator": "sklearn.ensemble.RandomForestClassifier",
            "dataset": "data/games",
            "settings": {"n_estimators": 3},
            "grid": {"settings.max_depth": [None, 2]},
        }
    },
    "torch": {"net": {"dataset": "data/games", "epochs": 3, "hidden": [16]}},
    "deep_rl": {"deep": {"algorithm": "dqn", "opponent": "models/random", "steps": 2000}},
    "ultimate_datasets": {"expert": {"source": "models/mcts", "games": 40, "simulations": 20}},
    "ultimate_nets": {"judge": {"kind": "move_value", "dataset": "data/imported", "epochs": 1}},
    "selfplay": {
        "learner": {
            **{"start": "models/none", "hidden": 16, "generations": 2},
            **{"games": 120, "simulations": 10, "rating_games": 2, "baseline_games": 4},
        }
    },
    "books": {"book": {"games": 50}},
    "search": {
        "pruner": {
            **{"net": "models/judge", "book": "models/book", "guide": "threshold"},
            **{"simulations": 20, "games": 4, "baseline_games": 2},
        }
    },
    "tournaments": {
        "everyone": {"players": "all"},
        "duel": {"players": ["vi", "random"]},
        "league": {
            **{"game": "ultimate", "players": ["pruner", "mcts:simulations=5", "random"]},
            **{"games": 6, "anchor": "random"},
        },
    },
}
BUILT_IN = ["positions", "random", "perfect", "heuristic", "heuristic_classic", "report"]
ENTRIES = {name for section in SMALL.values() for name in section}
EVERY_STAGE = ENTRIES | ALWAYS_RUN | {"check", "enumerate", "builtin", "lineups", "report"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("projet d'été")
    copy_project(folder)
    write_params(folder, **SMALL)
    head = commit(folder)
    assert repro(folder, NOUGHTS_WORKERS="2") == EVERY_STAGE
    return folder, head


@pytest.fixture
def project(built):
    return built[0]


@pytest.fixture
def own(project, tmp_path):
    return shutil.copytree(project, tmp_path / "copy", symlinks=True)


def test_every_result_has_one_finished_run(built):
    folder, head = built
    names = [*ENTRIES, "forest:settings.max_depth=null", "forest:settings.max_depth=2"]
    assert sorted(one.info.run_name for one in runs(folder)) == sorted(BUILT_IN + names)
    assert {one.info.status for one in runs(folder)} == {"FINISHED"}
    assert {one.data.tags["mlflow.source.git.commit"] for one in runs(folder)} == {head}


def test_a_run_holds_params_grades_curves_and_artifacts(project, tmp_path):
    (found,) = runs(project, "q")
    assert found.data.params.items() >= {"alpha": "0.2", "epsilon": "0.1", "seed": "1"}.items()
    card = noughts_json("grade", "q", cwd=project / "models")
    for key in ("optimal_move_rate", "worst_case_x", "win_rate_o"):
        assert found.data.metrics[f"grade/{key}"] == card[key]
    # The untrained snapshot has a grade, but has played no game.
    for key, first in (("grade/optimal_move_rate", 0), ("train/exploring_return_x", 1)):
        curve = client(project).get_metric_history(found.info.run_id, key)
        assert sorted(point.step for point in curve) == snapshot_steps(3000, 20)[first:]
    assert sorted(found.data.metrics)[:2] == ["0_main/optimal_move_rate", "0_main/unbeatable"]
    table = noughts("export", "q", "--values", cwd=project).stdout
    assert (project / "models/q/q_table.csv").read_text() == table
    model = client(project).download_artifacts(found.info.run_id, "model.npz", str(tmp_path))
    assert digest(Path(model)) == digest(project / "models/q/model.npz")


def test_all_families_share_their_grade_names(project):
    names = [
        {key for key in runs(project, name)[0].data.metrics if key.startswith("grade/")}
        for name in ("perfect", "vi", "q", "forest", "net", "deep")
    ]
    assert len(names[0]) > 15
    assert all(other == names[0] for other in names)


def test_an_agent_links_to_its_dataset(project):
    (dataset,), (agent,) = runs(project, "games"), runs(project, "forest")
    assert agent.data.tags["dataset.run_id"] == dataset.info.run_id
    assert agent.inputs.dataset_inputs[0].dataset.name == "games"
    assert agent.data.params["settings.n_estimators"] == "3"


def test_the_cross_table(project):
    with (project / "reports/tournaments/duel/cross_table.csv").open() as file:
        best, _ = csv.DictReader(file)
    card = noughts_json("grade", "vi", cwd=project)
    score = sum(card[f"win_rate_{seat}"] + card[f"draw_rate_{seat}"] / 2 for seat in "xo") / 2
    assert (best["player"], float(best["random"])) == ("vi", pytest.approx(score))


def test_ultimate_agents_are_measured_and_rated(project):
    (agent,), (league,), (net,) = (runs(project, name) for name in ("pruner", "league", "judge"))
    assert agent.data.tags["net.run_id"] == net.info.run_id
    metrics = agent.data.metrics
    assert (metrics["vs_mcts/games"], metrics["vs_random/games"]) == (4, 2)
    assert metrics["endgames/optimal_move_rate"] > metrics["endgames/optimal_by_chance"]
    assert league.data.metrics["elo/random"] == 0 < league.data.metrics["elo/pruner"]
    assert len((project / "reports/tournaments/league/games.txt").read_text().splitlines()) == 18
    assert (
        "not ultimate-count"
        in noughts("analyse", "pruner", "--game", "ultimate-count", cwd=project, status=2).stderr
    )


def test_each_generation_of_self_play_is_rated(project):
    (learner,) = runs(project, "learner")
    for key, steps in (("train/loss", [1, 2]), ("rating/elo", [0, 1, 2])):
        curve = client(project).get_metric_history(learner.info.run_id, key)
        assert sorted(point.step for point in curve) == steps
    assert learner.data.metrics["vs_mcts/games"] == 4


def test_every_agent_is_a_model_that_loads_where_noughts_is_not_installed(project, tmp_path):
    program = """
import importlib.util, json, os, sys, mlflow, pandas
sys.path[:] = [at for at in sys.path if not os.path.isfile(os.path.join(at, "noughts/api.py"))]
os.makedirs("noughts", exist_ok=True)
assert importlib.util.find_spec("noughts").origin is None
for run_id, boards in json.load(sys.stdin):
    model = mlflow.pyfunc.load_model(f"runs:/{run_id}/model")
    assert model.metadata.signature.inputs.input_names() == ["board"]
    print(json.dumps(model.predict(pandas.DataFrame({"board": boards}))))
"""
    small, large = ["XO./OX./xo.", "xxxoo....", "xoxxoo.xo"], ["." * 40 + "x" + "." * 40 + ":4"]
    boards = {"q": small, "forest": small, "deep": small, "pruner": large, "learner": large}
    asked = json.dumps([(runs(project, name)[0].info.run_id, boards[name]) for name in boards])
    uri = f"sqlite:///{project}/mlflow.db"
    done = run(sys.executable, "-c", program, cwd=tmp_path, stdin=asked, MLFLOW_TRACKING_URI=uri)
    for name, moves in zip(boards, map(json.loads, done.stdout.splitlines()), strict=True):
        if boards[name] is small:
            assert moves[0] in ("2", "5", "8")
            assert moves[1:] == [None, "6"]
        else:
            assert moves[0] in ("33", "34", "35", "43", "45", "53", "54", "55")


def test_the_report_works_offline_and_fits_a_phone(project, chromium, tmp_path):
    stored = client(project).download_artifacts(
        runs(project, "report")[0].info.run_id, "index.html", str(tmp_path)
    )
    assert digest(Path(stored)) == digest(project / "reports/index.html")
    page, fetched = chromium.new_page(viewport={"width": 360, "height": 740}, offline=True), []
    page.on("request", lambda sent: fetched.append(sent.url))
    page.goto(Path(stored).as_uri())
    assert len(fetched) == 1
    assert page.locator("svg.plot:has(text)").count() >= 10
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    card = noughts_json("grade", "vi", cwd=project)
    assert (
        f"It loses as O after the moves {card['worst_game_o'].replace(' ', ', ')}."
        in page.inner_text("#agent-vi")
    )
    assert "Every trained tic-tac-toe agent can be beaten." in page.inner_text(".findings")
    page.close()


def test_a_benchmark_runs_on_a_clock_and_is_tracked(own):
    (own / "benchmarks").mkdir(exist_ok=True)
    shutil.copy(ROOT / "benchmarks/dvc.yaml", own / "benchmarks")
    timed = {"game": "ultimate", "players": ["pruner", "champion"], "anchor": "pruner"}
    entries = {"tournaments": {"timed": {**timed, "games": 2, "move_time": 1}}}
    text = json.dumps({"seed": 1, "ultimate_datasets": {}, "ultimate_nets": {}} | entries)
    (own / "benchmarks/benchmarks.yaml").write_text(text)
    repro(own, "benchmarks/dvc.yaml:tournaments@timed")
    noughts("track", cwd=own)
    assert json.loads((own / "benchmarks/metrics/timed.json").read_text())["match"]["games"] == 2
    assert runs(own, "timed")[0].data.params["move_time"] == "1.0"
    assert Lab(Project(own)).timed_matches[0].figures["games"] == 2
    book = own / "models/book/record.json"
    before = book.read_text()
    book.write_text(before.replace('"games": 50', '"games": 51'))
    assert Lab(Project(own)).timed_matches == []


def test_nothing_to_do_adds_no_runs(own):
    before = len(runs(own))
    assert repro(own) == ALWAYS_RUN
    assert len(runs(own)) == before


def test_forcing_gives_the_same_bytes_on_any_number_of_workers(own):
    before, count = outputs(own), len(runs(own))
    parallel = ["datasets@games", "sklearn@forest", "torch@net", "ultimate_datasets@expert"]
    parallel += ["books@book", "search@pruner", "tournaments@league", "report", "track"]
    assert len(repro(own, "--force", "--single-item", *parallel, NOUGHTS_WORKERS="1")) == 9
    assert outputs(own) == before
    assert len(runs(own)) == count


def test_dvcs_table_has_the_headline_metrics_and_each_point_of_a_grid(project):
    lines = run("dvc", "metrics", "show", cwd=project).stdout.splitlines()
    assert set(lines[0].split()) == {
        "Path",
        "grade.optimal_move_rate",
        "grade.unbeatable",
        "vs_mcts.score",
        "settings.max_depth=null.optimal_move_rate",
        "settings.max_depth=2.optimal_move_rate",
    }


def test_dvc_plots(own):
    run("dvc", "plots", "show", cwd=own)
    page = (own / "dvc_plots/index.html").read_text()
    assert "grade/optimal_move_rate" in page
    assert "datum.point" in page, "a line for each point of a grid"
    assert "settings.max_depth=null" in page, "a bar for each point of a grid without curves"


def test_a_mistake_stops_everything_and_touches_nothing(own):
    before, params = outputs(own), copy.deepcopy(SMALL)
    params["tabular"]["q"]["alpha"] = 0.7
    params["torch"]["net"]["dataset"] = "data/game"
    write_params(own, **params)
    message = run("dvc", "repro", cwd=own, status=255).stderr
    assert "torch.net.dataset: 'data/game' is not a choice. Did you mean 'data/games'?" in message
    assert outputs(own) == before


def test_a_changed_or_new_entry_trains_alone(own):
    commit(own)
    params = copy.deepcopy(SMALL)
    params["tabular"]["q"]["alpha"] = 0.5
    params["tabular"]["added"] = {**LEARNER, "algorithm": "sarsa"}
    write_params(own, **params)
    assert repro(own) - ALWAYS_RUN == {"check", "q", "added", "lineups", "everyone", "report"}
    assert [one.data.params["alpha"] for one in runs(own, "q")] == ["0.2", "0.5"]
    assert "score/added" in runs(own, "everyone")[-1].data.metrics
    changes = json.loads(run("dvc", "metrics", "diff", "--json", cwd=own).stdout)
    assert changes["reports/metrics/q.json"]["grade.optimal_move_rate"]["diff"] != 0


def test_empty_maps_are_fine_and_removed_agents_are_gone(own):
    write_params(own)
    assert repro(own) - ALWAYS_RUN == {"check", "lineups", "report"}
    assert "No agent is called 'q'" in noughts("grade", "q", cwd=own, status=2).stderr


def test_dvc_tells_the_truth_about_an_edit_to_one_family(own):
    for unused in ("web/loopback.py", "cli/grade.py", "report/page.py"):
        edit(own / "src/noughts" / unused)
    edit(own / "src/noughts/learn/tabular/value_iteration.py")
    stages = "tabular@vi", "sklearn@forest", "deep_rl@deep", "datasets@games"
    assert list(json.loads(run("dvc", "status", "--json", *stages, cwd=own).stdout)) == [
        "tabular@vi"
    ]
    assert repro(own, "--dry") - ALWAYS_RUN == {"check", "vi", "q", "report"}
    assert repro(own, "--single-item", "tabular@vi", "sklearn@forest") == {"vi"}


def test_a_clone_pulls_only_what_an_edit_needs(own, tmp_path):
    run("dvc", "remote", "add", "--default", "shelf", str(own / ".dvc/cache"), cwd=own)
    commit(own)
    run("git", "clone", "--quiet", str(own), "clone", cwd=tmp_path)
    params = copy.deepcopy(SMALL)
    params["sklearn"]["forest"]["settings"]["n_estimators"] = 2
    write_params(clone := tmp_path / "clone", **params)
    ran = repro(clone, "--pull", "--allow-missing", "sklearn@forest", "tabular@q")
    assert ran - ALWAYS_RUN == {"check", "forest"}
    assert (clone / "data/games/rows.parquet").is_file()
    assert not (clone / "models/learner").exists()
