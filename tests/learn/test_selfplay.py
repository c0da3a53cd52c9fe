import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from noughts.agents.names import champion_folder
from noughts.agents.store import MODEL_FILE
from noughts.bench.ship_champion import continued
from noughts.evaluate.against_start import verdict, verdict_metrics
from noughts.evaluate.sampled.measures import against, of_rivalry
from noughts.experiment.results import Record
from noughts.games.ultimate.position import Ultimate
from noughts.guests.opening import load_agent
from noughts.learn.selfplay.games import GamePlan, play_generation
from noughts.learn.selfplay.learner import SelfPlay
from noughts.report.page import render
from noughts.search.alpha_beta import solve_moves
from noughts.stages.train import train_entry
from noughts.support.errors import NoughtsError
from noughts.support.grid import playing_point, points
from noughts.support.seeds import make_reproducible
from noughts.support.settings import NOTHING
from support import SHIPPED, builtin, random_game, snapshots, write_params

GAME, RULE_SETS = "ultimate-count", ["ultimate", "ultimate-count"]
POSITIONS = [p for seed in range(3) for p in random_game(GAME, seed)[1][:-1]]
BRIEF = {"start": "models/champion", "generations": 1, "games": 2, "simulations": 5}


def champion(game):
    return builtin("champion", game)


def test_puct_shares_the_search_out_by_the_nets_first_values():
    agent = builtin("champion_v1", GAME).changed(
        exploration=0, puct=100, prior_visits=1, nodes=10**6
    )
    searcher = agent.fresh(1).searcher
    searcher.search(POSITIONS[10], simulations=1)
    liking = {move: np.exp(report.value / 0.2) for move, report in searcher.reports().items()}
    searcher.search(POSITIONS[10], simulations=2000)
    shares = {move: weight / sum(liking.values()) for move, weight in liking.items()}
    visits = {move: report.visits / 2000 for move, report in searcher.reports().items()}
    assert max(shares.values()) > 2 * min(shares.values())
    assert visits == pytest.approx(shares, abs=0.02)


def test_late_targets_are_the_true_values():
    plan = GamePlan(simulations=2000, opening_plies=6, noise=0.3, trace=0.7)
    experience, checked = play_generation(champion(GAME), plan, games=20, seed=1), 0
    for index, target in enumerate(experience.targets):
        position = Ultimate(GAME, experience.states[index : index + 1].copy(), ply=0)
        if position.free_cells <= 6:
            assert target == pytest.approx(max(solve_moves(position).values()), abs=0.1)
            checked += 1
    assert checked > 10


def test_each_position_knows_whether_its_game_was_drawn():
    plan = GamePlan(simulations=300, opening_plies=2, noise=0, trace=0.7)
    states, targets, drawn = play_generation(champion("ultimate").as_judge(), plan, 20, seed=1)
    last = np.flatnonzero(np.roll(states["marks"].sum(axis=(1, 2)) == 0, -1))
    assert (len(last), set(drawn)) == (20, {False, True})
    assert np.array_equal(drawn[last], targets[last] == 0)
    assert all(len(set(game)) == 1 for game in np.split(drawn, last[:-1] + 1))


@pytest.mark.slow
def test_self_play_learns():
    def trained(**settings):
        make_reproducible(1)
        return snapshots(
            SelfPlay(start=NOTHING, hidden=32, simulations=20, batch_size=128, **settings)
        )

    untrained = trained(generations=1, games=1, learning_rate=1e-9)[-1].model
    history = trained(generations=4, games=400)
    assert [snapshot.step for snapshot in history] == [0, 1, 2, 3, 4, None]
    assert [one.rival and one.rival[0] for one in history] == [None, None, 1, 2, 2, None]
    assert history[4].rival[1].stored().as_bytes() == history[2].model.stored().as_bytes()
    after, before = (agent.changed(simulations=20) for agent in (history[-1].model, untrained))
    assert against(after, replace(before, name="before"), 200, 1)["vs_before/score_low"] > 0.7


@pytest.mark.parametrize("start", [NOTHING, "models/champion_v1"])
@pytest.mark.parametrize("add_encoder", [False, True])
def test_an_encoder_is_added_and_trained_only_when_asked_for(start, add_encoder):
    learner = SelfPlay(**BRIEF | {"start": start}, hidden=256, add_encoder=add_encoder)
    learner = learner.model_copy(update={"learning_rate": 0.01})
    given = {} if start == NOTHING else {"start": builtin("champion_v1", "ultimate")}
    net = snapshots(learner, **given)[-1].model.net
    assert net.shape["encoder"] == add_encoder
    assert np.any(net.arrays.get("encoder.boards", 0)) == add_encoder


def test_the_search_in_training_is_not_the_one_that_is_stored():
    learner = SelfPlay(
        start=NOTHING, hidden=8, generations=1, games=1, training_search={"puct": 0.25}
    )
    assert [one.model.config.search.puct for one in snapshots(learner)] == [0.25, 0.25, 0.7]


@pytest.mark.parametrize("game", RULE_SETS)
def test_it_inherits_its_starts_search_and_the_book_for_its_own_rules(game):
    start = champion(GAME)
    learner = SelfPlay(game=game, **BRIEF, search={"puct": 2.5})
    first, generation, result = snapshots(learner, start=start)
    assert result.model.config.to_store() == start.config.to_store() | {"puct": 2.5}
    assert start.book
    assert result.model.book == (start.book if game == GAME else {})
    assert generation.rival == (0, first.model)
    assert first.model.net is start.net


def test_the_inherited_settings_are_spelled_out_and_hold_across_a_grid():
    start = champion(GAME)
    assert SelfPlay(**BRIEF).completed({"start": start}).search == start.config.as_dict()
    learner = SelfPlay(**BRIEF, grid={"search": [{"puct": 2}, {}]}).completed({"start": start})
    configs = [point.settings.search_config({"start": start.config}) for point in points(learner)]
    assert configs == [start.changed(puct=2).config, start.config]
    assert playing_point(learner) == 1


def test_by_default_a_trained_net_takes_far_smaller_steps_than_a_new_one():
    new, trained = SelfPlay(start=NOTHING), SelfPlay(**BRIEF)
    assert (new.learning_rate, new.learning_rate_end) == (0.003, 0.001)
    assert (trained.learning_rate, trained.learning_rate_end) == (0.0001, 0.00003)
    assert SelfPlay(**BRIEF, learning_rate=0.01).learning_rate == 0.01


def test_games_against_no_start_are_refused():
    with pytest.raises(NoughtsError, match="start_games: it does nothing"):
        SelfPlay(start=NOTHING, start_games=10).search_config({})


@pytest.mark.parametrize(
    ("interval", "words", "flags"),
    [
        ((1, 80), "mine is better", [1, 0]),
        ((-80, -1), "mine is worse", [0, 1]),
        ((-1, 300), "not yet known", [0, 0]),
        ((-300, 0), "not yet known", [0, 0]),
    ],
)
def test_the_verdict_follows_the_interval_and_not_the_estimate(interval, words, flags):
    assert words in verdict("mine", interval)
    assert list(verdict_metrics(interval).values()) == flags


@pytest.mark.slow
def test_a_spoilt_champion_is_called_worse_than_its_start_everywhere(tmp_path, capsys):
    ruinous = {"game": GAME, "learning_rate": 1.0, "batch_size": 8, "start_games": 12}
    entry = BRIEF | ruinous | {"rating_games": 2, "baseline_games": 2}
    project = write_params(tmp_path, selfplay={"spoilt": entry})
    train_entry(project, "selfplay", "spoilt")

    printed = capsys.readouterr().err
    assert "spoilt is worse than its start." in printed
    assert "rating/elo" not in printed
    metrics = Record.load(tmp_path / "models/spoilt").metrics
    assert metrics["vs_start/games"] == 12
    assert metrics["vs_start/elo_high"] < 0
    summary = json.loads((tmp_path / "reports/metrics/spoilt.json").read_text())["vs_start"]
    assert (summary["better"], summary["worse"]) == (0, 1)
    assert "<strong>spoilt is worse than its start.</strong>" in render(project)
    stored = load_agent(tmp_path / "models/spoilt", GAME)
    assert (stored.config, stored.book) == (champion(GAME).config, champion(GAME).book)


@pytest.mark.parametrize("game", RULE_SETS)
def test_the_champion_beats_mcts_at_equal_simulations(game):
    ours, mcts = (builtin(name, game, simulations=300) for name in ("champion", "mcts"))
    assert against(ours, mcts, 60, 1)["vs_mcts/score_low"] > 0.7


@pytest.mark.parametrize("game", RULE_SETS)
def test_the_shipped_champion_says_how_it_was_made(game):
    entries, shipped = SHIPPED.benchmarks().params, champion_folder(game)
    assert (shipped / MODEL_FILE).stat().st_size < 500_000
    runs = json.loads((shipped / "training_runs.json").read_text())
    assert entries["champion"][game].endswith(f"/{list(runs)[-1]}")
    for name, entry in (entries["selfplay"] | entries["search"]).items():
        assert name not in runs or {key: runs[name][key] for key in entry} == entry
    starts = [run.get("start") or run["net"] for run in runs.values()]
    assert starts[0] == "models/champion_v1"
    for count, start in enumerate(starts[1:], start=1):
        assert start == "models/champion" or start.rpartition("/")[2] in list(runs)[:count]
    assert all(len(run["commit"]) == 40 for run in runs.values())


def test_the_record_of_a_champion_grows_by_the_runs_that_go_on_from_it():
    def run(start, commit):
        return {"start": start, "commit": commit * 40}

    first = {"one": run("models/champion_v1", "a")}
    more = {"two": run("models/champion", "b"), "three": run("selfplay/two", "b")}
    both = continued(first, more)
    assert list(both.items()) == [*first.items(), *more.items()]
    assert continued(both, more) == both
    again = {"two": run("models/champion", "c")}
    assert list(continued(both, again)) == ["one", "two_of_bbbbbbb", "three", "two"]
    afresh = {"four": run("models/none", "d")}
    assert continued(both, afresh) == afresh


def test_the_champions_search_settings_are_the_file_beside_its_weights(tmp_path, monkeypatch):
    shutil.copytree(champion_folder(GAME), tmp_path / GAME)
    (tmp_path / GAME / "search.json").write_text('{"puct": 3.5}')
    monkeypatch.setattr("noughts.agents.searching.champion_folder", lambda game, _: tmp_path / game)
    assert champion(GAME).config.search.puct == 3.5


def test_a_rating_adds_a_match_against_an_earlier_snapshot_to_that_ones():
    weak, strong = (
        builtin("champion_v1", GAME, simulations=count, nodes=9999) for count in (1, 30)
    )
    its = {"rating/elo": 100, "rating/elo_low": 70, "rating/elo_high": 140}
    figures = of_rivalry(strong, weak, its, 60, 1)
    gain, low = figures["gain/elo"], figures["gain/elo_low"]
    assert low > 0
    assert figures["rating/elo"] == pytest.approx(100 + gain)
    assert figures["rating/elo_low"] == pytest.approx(100 + gain - np.hypot(30, gain - low))
    assert figures["rating/score"] == pytest.approx(1 / (1 + 10 ** (-(100 + gain) / 400)))
