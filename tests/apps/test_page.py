"""`noughts serve` in headless Chromium, and what its server refuses."""

import os
import re
import signal
import subprocess
import sys

import pytest
import requests
from playwright.sync_api import expect

from noughts.games.game import new_game
from noughts.games.record import GameRecord
from support import environment, free_port, noughts, write_params

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
GUEST = """class Mine:
    def move(self, position): return position.legal[-1]
    def values(self, position): return dict.fromkeys(position.legal, -0.25)
"""
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    project = write_params(tmp_path_factory.mktemp("web"), tournaments={"league": {}})
    project.report("tournaments", "league").mkdir(parents=True)
    saved = GameRecord(("01", "03", "02", "06", "00"), "ultimate", MARKUP, "b", "x", "o crashed")
    project.report("tournaments", "league", "games.txt").write_text(saved.line() * 201)
    port = free_port()
    (project.root / "mine.py").write_text(GUEST)
    command = [sys.executable, "-m", "noughts", "serve", "mine.py", "--port", str(port)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=project.root, env=environment(), **pipes) as server:
        assert server.stdout.readline() == f"Open http://127.0.0.1:{port}/\n"
        yield f"http://127.0.0.1:{port}"
        server.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
        assert "Traceback" not in server.communicate(timeout=60)[1]
    assert server.returncode == 0 or os.name != "posix"


@pytest.fixture
def page(browser, address):
    page = browser.new_page(viewport={"width": 360, "height": 740})
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
    page.goto(address)
    expect(page.locator("#status")).to_have_text("Your move as X.")
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.close()
    assert faults == []


def moves_on(page):
    return page.locator("#moves").inner_text().split()[1:]


def wait_for_our_turn(page, after):
    expect(page.locator("#moves")).to_have_text(re.compile(rf"Moves:( \d+){{{after + 1},}}"))
    expect(page.locator("#status")).to_have_text(re.compile("Your move|won|draw"))


@pytest.mark.parametrize("game", ["tictactoe", "ultimate", "ultimate-count"])
def test_a_whole_game_as_o(page, game):
    page.select_option("#game", game)
    if game != "tictactoe":
        page.select_option("#time", "10")
    page.select_option("#o", "")
    page.select_option("#x", "heuristic" if game == "tictactoe" else "champion")
    wait_for_our_turn(page, 0)
    while (position := new_game(game, moves=moves_on(page))).result is None:
        legal = page.locator(".cell.legal").evaluate_all("all => all.map(c => c.dataset.move)")
        assert sorted(legal) == position.legal
        played = moves_on(page)
        assert page.locator(".cell.last").get_attribute("data-move") == played[-1]
        page.click(f'[data-move="{position.legal[0]}"]')
        wait_for_our_turn(page, len(played))
    assert position.result == "x"
    expect(page.locator("#status")).to_contain_text("X has won.")
    if game != "tictactoe":
        expect(page.locator('[data-owner="X"]')).to_have_count(position.owners.count(1))


def test_the_keyboard_the_view_and_undo(page):
    page.select_option("#o", "heuristic")
    page.focus('[data-move="4"]')
    for key in ("ArrowUp", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#moves")).to_have_text("Moves: 0 4")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator("#undo")).to_be_focused()
    page.keyboard.press("Space")
    expect(page.locator("#moves")).to_have_text("")
    page.select_option("#o", "")
    page.click('[data-move="0"]')
    expect(page.locator("#moves")).to_have_text("Moves: 0")
    page.check("#show-view")
    expect(page.locator('[data-move="4"]')).to_contain_text("true: draw")
    expect(page.locator('[data-move="8"]')).to_contain_text("true: loss")


@pytest.mark.parametrize(
    ("control", "choice"), [("#o", ""), ("#adviser", "random"), ("#show-view", None)]
)
def test_a_move_right_after_a_change_of_setting_counts(page, control, choice):
    page.select_option("#o", "heuristic")
    # In one script, so that no answer of the server's can come between the two.
    page.locator(control).evaluate(
        """(control, choice) => {
            if (choice === null) control.checked = true;
            else control.value = choice;
            control.dispatchEvent(new Event("change"));
            document.querySelector('[data-move="0"]').click();
        }""",
        choice,
    )
    expect(page.locator("#moves")).to_contain_text("Moves: 0")


def test_the_page_goes_on_once_the_server_is_back(page):
    page.select_option("#game", "ultimate")
    page.select_option("#o", "")
    expect(page.locator(".cell.legal")).to_have_count(81)
    page.context.set_offline(True)
    page.click('[data-move="40"]')
    expect(page.locator("#error")).to_contain_text("does not answer")
    page.context.set_offline(False)
    page.click("#retry")
    expect(page.locator("#status")).to_have_text("X played 40. Your move as O, in the left board.")
    page.press('[data-move="00"]', "n")
    expect(page.locator('[data-move="30"]')).to_be_focused()


def test_two_agents_play_each_other(page):
    page.select_option("#x", "heuristic")
    expect(page.locator("#status")).to_contain_text("paused")
    page.click("#pause")
    expect(page.locator("#status")).to_contain_text("A draw.")
    assert len(moves_on(page)) == 9


def test_stepping_through_games(page):
    page.select_option("#saved-game", "more")
    expect(page.locator("#saved-game")).to_have_value("200")
    page.click("#open-saved")
    for _ in range(6):
        page.keyboard.press("Enter")
    ending = f"{MARKUP} (X) against b (O). Move 5 of 5. X played 00. Forfeit: o crashed."
    expect(page.locator("#status")).to_have_text(ending)
    expect(page.locator(".small.playable")).to_have_count(8)
    page.click("#undo")
    expect(page.locator(".small.playable")).to_have_count(1)

    page.click("#open-beaten")
    expect(page.locator("#status")).to_contain_text("heuristic_classic")
    for _ in range(9):
        page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("has won")
    page.select_option("#victim", "perfect")
    page.click("#open-beaten")
    expect(page.locator("#error")).to_contain_text("never loses")


@pytest.mark.parametrize(
    ("changes", "headers", "status"),
    [
        ({}, {}, 200),
        ({}, {"Host": "elsewhere.invalid"}, 403),
        ({}, {"Origin": "http://elsewhere.invalid"}, 403),
        ({}, {"Origin": "null"}, 403),
        ({}, {"Sec-Fetch-Site": "cross-site"}, 403),
        ({"move_time": 2001}, {}, 400),
        ({"agent": "mcts:simulations=1000000000"}, {}, 400),
        ({"agent": "codingame:true"}, {}, 400),
        ({"agent": "agents/plain_q_learner.py"}, {}, 400),
        ({"agent": "perfect"}, {}, 400),
        ({"moves": ["44", "44"]}, {}, 400),
        ({"moves": ["44"] * 2000}, {}, 413),
    ],
)
def test_what_the_server_refuses(address, changes, headers, status):
    asked = {"game": "ultimate", "moves": [], "agent": "mcts", "move_time": 1} | changes
    for route in ("move", "view"):
        answer = requests.post(f"{address}/api/{route}", json=asked, headers=headers, timeout=180)
        assert (answer.status_code, "error" in answer.json()) == (status, status != 200)


def test_only_listed_tournaments_and_a_port_in_use(address, tmp_path):
    asked = {"tournament": "../tournaments/league"}
    assert requests.get(f"{address}/api/games", asked, timeout=60).status_code == 400
    port = address.rpartition(":")[2]
    assert "is in use" in noughts("serve", "--port", port, cwd=tmp_path, status=2).stderr


def test_the_page_may_load_nothing_from_elsewhere(address):
    policy = requests.get(address, timeout=180).headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'self';")


def test_a_file_named_on_the_command_line_plays_and_shows_its_values(page):
    page.select_option("#o", "mine.py")
    page.check("#show-view")
    expect(page.locator("#view")).to_contain_text("-0.25")
    page.locator("#board button").first.click()
    expect(page.locator("#moves")).to_have_text("Moves: 0 8")
