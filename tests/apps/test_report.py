"""The report says no more than the run shows, and can be read on a phone and in the dark."""

import io
import json
import re
import shutil
from dataclasses import asdict

import numpy as np
import pytest
from matplotlib.image import imread

from noughts.experiment.drawing import Estimate
from noughts.experiment.groups import groups_in
from noughts.experiment.project import Project
from noughts.experiment.results import RECORD_FILE, Record
from noughts.experiment.setups import setup_of
from noughts.experiment.tournament_entry import read_tournament
from noughts.learn.choices import LEARNERS
from noughts.report import tables
from noughts.report.claims import check_claims
from noughts.report.findings import findings
from noughts.report.lab import Lab
from noughts.report.page import render
from noughts.report.published import PUBLISHED
from noughts.report.verdicts import Range
from noughts.report.wording import counted, percent, rating
from noughts.stages.train import train_entry
from noughts.support.files import write_json
from noughts.tracking.sooner import sooner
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
GRID = {"algorithm": "sarsa", "opponent": "models/self", "episodes": 200, "snapshots": 1}
GRID |= {"seeds": 2, "grid": {"alpha": [0.1, 0.5]}}
# From its second step on, it plays as `perfect` does.
OWN_AGENT = """
import noughts

class Sudden:
    def __init__(self):
        self.table = {}

    def move(self, position):
        return self.table.get(position.board, position.legal[0])

    def learn(self):
        yield 1, {}
        self.solve(noughts.new_game(), {})
        yield 2, {}
        yield 3, {}

    def solve(self, position, known):
        if position.result:
            return 0 if position.result == "draw" else -1
        if position.board not in known:
            values = {move: -self.solve(position.play(move), known) for move in position.legal}
            self.table[position.board] = max(values, key=values.get)
            known[position.board] = max(values.values())
        return known[position.board]
"""
LONG_NAME = "a_search_whose_name_is_a_good_deal_wider_than_the_screen_of_a_phone"
# Each has its rules, its simulations, and its games and score against mcts, with the interval.
SEARCHES = {
    "pruning_classic": ("ultimate", 1000, 400, 0.398, 0.362, 0.433),
    "few_games": ("ultimate", 1000, 10, 0.7, 0.36, 0.89),
    "few_but_clear": ("ultimate", 1000, 16, 0.0, 0.0, 0.369),
    LONG_NAME: ("ultimate", 50, 200, 0.602, 0.548, 0.657),
    "apprentice": ("ultimate-count", 1000, 60, 0.825, 0.729, 0.921),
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


def save_search(project, name, game, simulations, games, score, low, high):
    """Writes the record of a search that had that match, since playing it would take minutes."""
    params = {"algorithm": "search", "guide": "none", "playout": "smart"}
    figures = {"games": games, "score": score, "score_low": low, "score_high": high}
    metrics = {f"vs_mcts/{key}": figure for key, figure in figures.items()}
    metrics["search/moves_pruned"] = 0.2
    record = Record(name, "agent", "search", game, params | {"simulations": simulations}, metrics)
    write_json(project.model(name) / RECORD_FILE, asdict(record))


@pytest.fixture(scope="module")
def wider_html(project, tmp_path_factory):
    """The report of a project that also has a grid, a user's agent, and Ultimate."""
    root = shutil.copytree(project.root, tmp_path_factory.mktemp("wider") / "project")
    (root / "own.py").write_text(OWN_AGENT)
    wider = write_params(
        root,
        tabular=TABULAR | {"alphas": GRID},
        custom={"mine": {"source": "own.py"}},
        search={name: {} for name in SEARCHES},
        books={"opening_book": {}},
    )
    train_entry(wider, "tabular", "alphas")
    train_entry(wider, "custom", "mine")
    for name, match in SEARCHES.items():
        save_search(wider, name, *match)
    book = Record("opening_book", "book", "books", "ultimate", {"games": 1000})
    book.metrics["book/x_wins"] = 0.558
    write_json(wider.model("opening_book") / RECORD_FILE, asdict(book))
    (wider.model("opening_book") / "lines.csv").write_text(
        "first,reply,x_score\n44,,0.6\n00,,0.5\n"
    )
    return render(wider)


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
    assert f"lucky can be beaten on {8 - lucky.unbeatable_seeds} of its 8 seeds" in html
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
    assert findings(lab, claims)[-1].headline.endswith(f" {7 - len(changes)} published claims.")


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
        ((0.516, 0.524), "holds"),
        ((0.49, 0.5504), "holds"),
        ((0.527, 0.589), "too close to call"),
        ((0.4, 0.6), "too close to call"),
        ((0.551, 0.6), "fails"),
        ((0.4, 0.489), "fails"),
    ],
)
def test_a_verdict_says_where_the_interval_lies_in_the_range(interval, verdict):
    assert Range(0.49, 0.55).judge(Estimate(sum(interval) / 2, interval)) == verdict


def test_each_kind_of_figure_has_one_form():
    assert percent(0.825, (0.729, 0.921)) == "82.5% (72.9\N{EN DASH}92.1%)"
    assert percent(0.99978, (0.99966, 0.9999)) == "99.98% (99.97\N{EN DASH}99.99%)"
    assert [percent(share) for share in (1 - 1e-15, 0.99996, 0.0002, 0)] == [
        *("100.0%", "99.996%", "0.02%", "0.0%")
    ]
    assert (counted(1, "sweeps"), counted(2000, "games")) == ("1 sweep", "2,000 games")
    assert rating(-44, -78, -10) == "-44 (-78 to -10)"
    assert (rating(-720, -2000, -93), rating(708, 330, 2000)) == ("-93 or lower", "+330 or higher")


def test_a_project_with_no_results_has_a_report_that_says_so(tmp_path):
    html = render(write_params(tmp_path))
    assert "No agent has been trained yet." in html
    assert re.findall(r'<h2 id="(\w+)"', html) == ["findings", "terms"]


def test_a_pages_tables_are_filled_from_the_results(project):
    page = tables.filled("Text\n\n<!-- table: tictactoe -->\n\n| stale |\n\nMore\n", Lab(project))
    assert "| `vi_classic` | 1 | can lose as O | 96.2% | 99.6% | not within " in page
    assert ("stale" in page, page.endswith("|\n\nMore\n")) == (False, True)


@pytest.fixture
def page(browser, html):
    page = browser.new_page(viewport={"width": 390, "height": 740})
    page.set_content(html)
    yield page
    page.close()


@pytest.fixture(scope="module")
def wider_page(browser, wider_html):
    page = browser.new_page(viewport={"width": 320, "height": 740})
    page.set_content(wider_html)
    yield page
    page.close()


def rows_of(page, tables):
    """The cells of each row, by the name that heads it."""
    read = """rows => rows.map(row => [
        row.cells[0].firstChild.textContent, [...row.cells].slice(1).map(cell => cell.textContent)
    ])"""
    return dict(page.locator(tables).locator("tbody tr").evaluate_all(read))


def test_the_ranks_follow_the_figures_beside_them(page):
    shown = []
    for safety, wins, *_ in rows_of(page, ".leaderboard").values():
        seats = len(re.findall(r"\b[XO]\b", safety))
        some = re.search(r"(\d+) of (\d+) seeds", safety)
        losing_seeds = int(some[1]) / int(some[2]) if some else min(seats, 1)
        shown.append((losing_seeds, seats, -float(wins.partition("%")[0])))
    assert len(shown) == 7
    assert shown == sorted(shown)


def test_the_findings_are_sentences_and_the_figures_agree_with_their_intervals(page, wider_page):
    assert "Every trained tic-tac-toe agent can be beaten." in page.inner_text(".findings")
    assert "Of the 5 trained tic-tac-toe agents, 1 is unbeatable." in wider_page.inner_text("main")
    text = wider_page.inner_text("main")
    assert not re.search(r"[<>]\d|\b0 of \d|\b1 (games|seeds|steps|sweeps)|no bound|None", text)
    figures = re.findall(r"([\d.]+)% \(([\d.]+)\N{EN DASH}([\d.]+)%\)", text)
    assert len(figures) > 10
    for value, low, high in figures:
        assert float(low) <= float(value) <= float(high)
        assert low != high


def test_scores_share_a_table_only_if_they_share_their_opponent(wider_page):
    tables = wider_page.locator(".scores").all()
    names = [table.locator("tbody th").all_inner_texts() for table in tables]
    assert {
        table.locator("caption").inner_text(): [name.split()[0] for name in its_names]
        for table, its_names in zip(tables, names, strict=True)
    } == {
        "Against mcts with 1,000 simulations a move, under standard rules": [
            *("pruning_classic", "few_but_clear")
        ],
        "Against mcts with 50 simulations a move, under standard rules": [LONG_NAME],
        "Against mcts with 1,000 simulations a move, under count rules": ["apprentice"],
    }
    assert wider_page.locator("figure:has-text('Does pruning help?') svg").count() == 3
    assert "The two opponents differ" in wider_page.inner_text(".repairs")


def test_a_score_from_too_few_games_is_left_out(wider_page):
    assert "few_games" not in rows_of(wider_page, ".scores")
    assert "There is no score for few_games" in wider_page.inner_text(".left-out")
    assert wider_page.locator("svg text:has-text('few_games')").count() == 0


def test_a_reader_gets_the_verdict_from_the_printed_test(wider_page):
    claim, verdict, measured = wider_page.locator("tr:has-text('about 52%') td").all_inner_texts()
    assert claim.endswith("The share must be 49.0% to 55.0%.")
    assert "55.8% (52.7\N{EN DASH}58.9%)" in measured
    rule = wider_page.locator("dt:has-text('too close to call') + dd").inner_text()
    assert (verdict, "partly inside the range" in rule) == ("? too close to call", True)


def test_learning_speed_is_what_compare_finds_and_includes_a_users_agent(project, wider_page):
    (lucky,) = groups_in(project.model("lucky"))
    found = sooner(lucky, lucky, 0.05)
    low, high = found.interval_a
    speeds = rows_of(wider_page, ".speeds")
    assert speeds["lucky"][0] == (
        f"at least {found.a:,.0f} games ({low:,.0f}\N{EN DASH}{high:,.0f}), "
        f"as only {found.reached_a} of 8 seeds got there"
    )
    assert speeds["sarsa_classic"][0] == "not within 100,000 games"
    assert speeds["mine"][0] == "2 steps (one seed)"
    assert "mine: 2 steps" in wider_page.inner_text(".findings")


def test_on_a_phone_no_figure_needs_scrolling_sideways(wider_page):
    assert wider_page.evaluate("document.documentElement.scrollWidth") <= 320
    assert wider_page.locator(".plot").first.bounding_box()["y"] < 400
    overflow = """cells => cells.filter(
        cell => cell.getBoundingClientRect().right > 320 || cell.scrollWidth > cell.clientWidth
    ).length"""
    cells = wider_page.locator("tbody :is(th, td), .plot")
    assert (cells.count() > 100, cells.evaluate_all(overflow)) == (True, 0)
    heading = "cell => getComputedStyle(cell, '::before').content"
    assert wider_page.locator(".scores td").first.evaluate(heading) in (
        '"Score"',
        "attr(data-heading)",
    )


def test_in_the_dark_every_plot_is_light_ink_on_a_dark_page(browser, wider_html):
    page = browser.new_page(viewport={"width": 1000, "height": 740})
    # Playwright can't give an ordinary Firefox a dark theme, so the page's own rule is switched on.
    page.set_content(wider_html.replace("@media (prefers-color-scheme: dark)", "@media all"))
    assert page.locator("img").count() == 0
    read = """plots => plots.map(plot => [...plot.querySelectorAll('text, path, use')]
        .filter(shape => !shape.closest('defs'))
        .flatMap(shape => [getComputedStyle(shape).fill, getComputedStyle(shape).stroke]))"""
    plots = page.locator(".plot").evaluate_all(read)
    picture = page.locator(".plot[aria-label*='for each setting']").first.screenshot()
    page.close()
    assert len(plots) == 12
    for colours in plots:
        assert "rgb(236, 238, 241)" in colours
        assert not {"rgb(0, 0, 0)", "rgb(255, 255, 255)"} & set(colours)
    brightness = imread(io.BytesIO(picture))[..., :3].mean(axis=2)
    assert np.median(brightness) < 0.15 < 0.8 < brightness.max()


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
    table = page.locator(".figures", has_text=textbook).locator("td").last.bounding_box()
    page.close()
    assert table["x"] + table["width"] <= 1000
