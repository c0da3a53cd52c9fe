"""The report says no more than the run shows, and can be read on a phone and in the dark."""

import json
import re
import shutil

import pytest

from noughts.experiment.project import Project
from noughts.experiment.setups import setup_of
from noughts.experiment.tournament_entry import read_tournament
from noughts.learn.choices import LEARNERS
from noughts.report import tables
from noughts.report.claims import check_claims
from noughts.report.findings import findings
from noughts.report.lab import Lab
from noughts.report.page import render
from noughts.report.published import PUBLISHED
from noughts.report.verdicts import judge
from noughts.support.files import write_json
from support import SHIPPED, commit, run, shipped, stage, write_params

pytestmark = pytest.mark.slow

# So short that some of its seeds end unbeatable, and some don't.
SHORT = SHIPPED.params["tabular"]["q_learning"] | {"episodes": 200_000, "snapshots": 2}
CLASSIC = SHIPPED.params["tabular"]
TABULAR = {
    "lucky": SHORT | {"seeds": list(range(1, 9))},
    "vi_classic": CLASSIC["vi_classic"],
    "sarsa_classic": CLASSIC["sarsa_classic"] | {"seeds": 2, "snapshots": 1},
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = write_params(tmp_path_factory.mktemp("report"), tabular=TABULAR)
    for words in (["enumerate"], ["builtin"], *(["tabular", name] for name in TABULAR)):
        stage(project.root, *words)
    run("git", "init", "--quiet", cwd=project.root)
    return project


@pytest.fixture(scope="module")
def html(project):
    head, html = commit(project.root), render(project)
    assert head[:12] in html
    return html


def test_no_finding_or_card_depends_on_which_seed_is_listed_first(project, html, tmp_path):
    lab = Lab(project)
    lucky = lab.results["lucky"]
    assert 0 < lucky.unbeatable_seeds < 8
    seeds = sorted(
        lucky.by_seed, key=lambda seed: (seed.lost_game is None) == (lucky.lost_game is None)
    )
    other = Project(shutil.copytree(project.root, tmp_path / "other"))
    reordered = SHORT | {"seeds": [seed.record.params["seed"] for seed in seeds]}
    write_params(other.root, tabular=TABULAR | {"lucky": reordered})
    stage(other.root, "tabular", "lucky")
    again = Lab(other)
    assert (again.results["lucky"].lost_game is None) != (lucky.lost_game is None)
    assert findings(again, []) == findings(lab, [])
    assert f"lucky on {8 - lucky.unbeatable_seeds} of 8" in html
    card = re.search(r'<article id="agent-lucky">.*?</article>', html, re.S)[0]
    assert f"Seed {lucky.weakest_seed.record.params['seed']}, one of 8" in card
    assert card in render(other)


def test_what_was_not_tried_is_left_out(project, html):
    tried = {"positions", "heuristic_classic", "vi_classic", "sarsa_classic"}
    assert {claim.entry for claim in check_claims(Lab(project))} == tried
    assert "not measured" not in html
    assert "Ultimate Tic-Tac-Toe" not in html
    assert "How to teach computer to play Tictactoe" in html


@pytest.mark.parametrize(
    "changes", [{}, {"opponent": "models/random"}, {"seats": "o"}, {"loss_reward": -1}]
)
def test_a_changed_recipe_gets_no_verdict_and_is_not_counted(project, changes):
    lab = Lab(project)
    lab.results["sarsa_classic"].record.params.update(changes)
    claims = check_claims(lab)
    (claim,) = (claim for claim in claims if claim.entry == "sarsa_classic")
    assert claim.verdict == ("not as published" if changes else "fails")
    assert all(f"{key} is " in claim.measured for key in changes)
    assert findings(lab, claims)[-1].headline.startswith(f"{7 - len(changes)} published claims")


@pytest.mark.parametrize(
    "entry",
    [name for name in PUBLISHED if PUBLISHED[name].family in ("tabular", "sklearn", "torch")],
)
def test_a_recipe_fixes_every_setting_that_changes_what_is_learned(entry):
    recipe = PUBLISHED[entry]
    params = shipped(recipe.family, entry, LEARNERS).as_params()
    fixed = {key: value for key, value in recipe.settings.items() if "." not in key}
    assert params.items() >= fixed.items()
    free = {"game", "snapshots", "device", "holdout", "dataset", "seeds", "grid", "plays"}
    unused = {"monte_carlo": {"alpha", "alpha_end", "max_over"}, "sarsa": {"max_over"}}
    assert params.keys() - fixed.keys() <= free | unused.get(params["algorithm"], set())


@pytest.mark.parametrize(
    ("interval", "verdict"),
    [
        ((0.71, 0.8), "holds"),
        ((0.68, 0.69), "holds"),
        ((0.69, 0.71), "too close to call"),
        ((0.6, 0.68), "too close to call"),
        ((0.6, 0.66), "fails"),
    ],
)
def test_a_claim_inside_the_interval_is_too_close_to_call(interval, verdict):
    assert judge(interval, least=0.7, slack=0.03) == verdict


def test_a_pages_tables_are_filled_from_the_results(project):
    page = tables.filled("Text\n\n<!-- table: tictactoe -->\n\n| stale |\n\nMore\n", Lab(project))
    assert "| `vi_classic` | 0 of 1 | draw, loss | 96.2% | 99.6% |" in page
    assert ("stale" in page, page.endswith("|\n\nMore\n")) == (False, True)


@pytest.fixture
def page(browser, html):
    page = browser.new_page(viewport={"width": 390, "height": 740})
    page.set_content(html)
    yield page
    page.close()


def test_the_ranks_follow_the_figures_beside_them(page):
    rows = [
        row.locator("td").all_inner_texts() for row in page.locator(".leaderboard tbody tr").all()
    ]
    results = {"win": 1, "draw": 0, "loss": -1}
    shown = [
        (int(seeds[0]) / int(seeds[-1]), sum(map(results.get, worst.split(", "))), float(wins[:-1]))
        for seeds, worst, wins, *_ in rows
    ]
    assert len(shown) == 7
    assert shown == sorted(shown, reverse=True)


def test_on_a_phone_verdicts_and_names_stay_in_view(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("main img").first.bounding_box()["y"] < 400
    for cell in page.locator(".claims tbody td").all():
        assert cell.bounding_box()["x"] + cell.bounding_box()["width"] <= 390
    page.locator(".scroll:has(.leaderboard)").evaluate("table => table.scrollLeft = 1000")
    assert page.locator(".leaderboard tbody th").first.bounding_box()["x"] >= 0
    assert page.locator(".leaderboard tbody td").first.bounding_box()["x"] < 0


def test_a_losing_game_is_drawn_move_by_move(project, page):
    moves = json.loads((project.model("vi_classic") / "grade.json").read_text())[
        "worst_game_o"
    ].split()
    boards = page.locator("#agent-vi_classic .game .board").all()
    assert len(boards) == len(moves)
    for ply, (board, move) in enumerate(zip(boards, moves, strict=True)):
        assert (
            board.locator("span").nth(int(move)).get_attribute("class") == f"{'XO'[ply % 2]} last"
        )


def test_the_dark_theme_keeps_the_heat_maps_as_they_are(chromium, html):
    def colours(scheme):
        page = chromium.new_page(color_scheme=scheme)
        page.set_content(html)
        read = "all => all.map(one => getComputedStyle(one).backgroundColor)"
        found = page.locator("body, .heat span").evaluate_all(read)
        page.close()
        return found

    (white, *light), (black, *dark) = colours("light"), colours("dark")
    assert (white, black) == ("rgb(255, 255, 255)", "rgb(21, 24, 29)")
    assert light == dark != []


def test_long_agents_leave_the_figures_in_view(project, chromium, tmp_path):
    textbook = "mcts:playout=uniform,progressive_bias=0,prior_visits=0,expand_after=1,exploration=1"
    timed = {"game": "ultimate", "players": [textbook + ".0001", textbook], "move_time": 1}
    own = Project(shutil.copytree(project.root, tmp_path / "copy"))
    write_json(own.root / own.benchmarks().params_file, {"tournaments": {"timed": timed}})
    setup = setup_of(read_tournament(own.benchmarks(), "timed").settings, own)
    summary = {"setup": setup, "match": {"games": 2, "score": 0.5}}
    write_json(own.benchmarks().report("metrics", "timed.json"), summary)
    page = chromium.new_page(viewport={"width": 1000, "height": 740})
    page.set_content(render(own))
    table = page.locator(".figures", has_text=textbook).bounding_box()
    page.close()
    assert table["x"] + table["width"] <= 1000
