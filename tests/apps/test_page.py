"""`noughts serve` in Chromium and Firefox, and what its server refuses."""

import os
import re
import signal
import subprocess
import sys

import pytest
import requests
from playwright.sync_api import expect

from noughts.games.catalog import new_game
from noughts.games.record import GameRecord
from support import environment, free_port, noughts, stage, write_params

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
GUEST = """class Mine:
    def move(self, position): return position.legal[-1]
    def values(self, position): return dict.fromkeys(position.legal, -0.25)
"""
COUNT_MOVES = """74 43 31 03 12 56 62 18 47 33 02 16 30 11 45 36 22 77 34 24 73 32 07 05 08
17 54 65 51 63 46 50 71 53 80 66 75 57 52 68 38 14 48 88 40 41 13 25"""
ON_COUNT = GameRecord(tuple(COUNT_MOVES.split()), "ultimate-count", "mcts", "random", "o")
PHONE = {"width": 360, "height": 740}
LAPTOP = {"width": 1280, "height": 650}
# The pupil, who knows nothing, loses this game as O when X plays 6.
NEARLY_TAUGHT = "o=your+pupil&moves=4.0.2.1"
START_AGAIN = """fragment => {
    document.activeElement.blur();
    for (const form of document.forms) form.reset();
    history.replaceState(null, "", `#${fragment}`);
    dispatchEvent(new HashChangeEvent("hashchange"));
    scrollTo(0, 0);
}"""
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    planner = {"vi": {"algorithm": "value_iteration", "opponent": "models/random"}}
    project = write_params(
        tmp_path_factory.mktemp("web"), tabular=planner, tournaments={"league": {}}
    )
    stage(project.root, "tabular", "vi")
    project.report("tournaments", "league").mkdir(parents=True)
    saved = GameRecord(("01", "03", "02", "06", "00"), "ultimate", MARKUP, "b", "x", "o crashed")
    project.report("tournaments", "league", "games.txt").write_text(
        saved.line() * 201 + ON_COUNT.line()
    )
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


@pytest.fixture(scope="module")
def tab(browser, address):
    """Gives the one tab that a browser's tests share, and a list of its faults."""
    tab = browser.new_page(viewport=PHONE)
    faults = []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
    tab.goto(address)
    yield tab, faults
    tab.close()


@pytest.fixture
def visit(tab):
    """Gives a function that opens the address with that text after the `#`.

    The page is not loaded again, which would cost more than most tests do.
    """
    page, faults = tab

    def visit(fragment="", size=PHONE):
        if page.viewport_size != size:
            page.set_viewport_size(size)
        page.evaluate(START_AGAIN, fragment)
        wait_for_the_board(page)
        return page

    yield visit
    page.unroute_all()
    found = faults.copy()
    faults.clear()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert found == []


@pytest.fixture
def page(visit):
    page = visit()
    expect(page.locator("#status")).to_have_text("Your move as X.")
    return page


@pytest.fixture
def new_page(page):
    """This page has none of the server's answers from earlier tests, so it must ask for them."""
    page.reload()
    wait_for_the_board(page)
    return page


def wait_for_the_board(page):
    expect(page.locator("#board")).to_have_attribute("aria-busy", "false")


def moves_on(page):
    return page.locator("#moves").inner_text().split()[1:]


def expect_history(page, moves, ply):
    """The list has those moves, and the board has the first `ply` of them."""
    expect(page.locator("#moves")).to_have_text(f"Moves: {moves}")
    expect(page.locator('#moves [aria-current="true"]')).to_have_attribute("data-ply", str(ply))
    expect(page.locator(".cell.x, .cell.o")).to_have_count(ply)


def expect_lessons(page, count):
    """The pupil's panel has the server's report on exactly that many lessons."""
    heading = f"Lesson {count} changed" if count else "It learns by"
    expect(page.locator('#lesson[aria-busy="false"]')).to_contain_text(heading)


def play(page, move):
    page.click(f'#board[aria-busy="false"] .legal[data-move="{move}"]')


def wait_for_our_turn(page, after):
    expect(page.locator("#moves")).to_have_text(re.compile(rf"Moves:( \d+){{{after + 1},}}"))
    # The status is that of the position before, until the server has sent the new one.
    expect(page.locator("#board")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#status")).to_have_text(re.compile("Your move|won|draw"))


@pytest.mark.parametrize("game", ["tictactoe", "ultimate"])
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
    assert page.locator(".winning").count() in (3, 5)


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
    expect_history(page, "0 4", 0)
    page.select_option("#o", "")
    play(page, 0)
    expect_history(page, "0 4", 1)
    page.check("#show-view")
    expect(page.locator('[data-move="4"]')).to_contain_text("true: draw")
    expect(page.locator('[data-move="8"]')).to_contain_text("true: loss")


@pytest.mark.parametrize(
    ("control", "choice"), [("#o", ""), ("#adviser", "random"), ("#show-view", None)]
)
def test_a_move_right_after_a_change_of_setting_counts(new_page, control, choice):
    page = new_page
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


def test_the_page_goes_on_once_the_server_is_back(new_page):
    page = new_page
    page.select_option("#game", "ultimate")
    page.select_option("#o", "")
    expect(page.locator(".cell.legal")).to_have_count(81)
    page.route("**/api/position", lambda route: route.abort(), times=1)
    play(page, 40)
    expect(page.locator("#error")).to_contain_text("does not answer")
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
    page.click("#later")
    expect(page.locator("#saved-game")).to_have_value("201")
    page.click("#open-saved")
    expect(page.locator("#status")).to_contain_text("Move 0 of 5")
    expect(page.locator("#x")).to_have_value(MARKUP)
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


def test_branching_off_a_saved_game_and_coming_back(page):
    page.select_option("#player", "random")
    expect(page.locator("#saved-game option")).to_have_text(["202. mcts v random: O won"])
    page.click("#open-saved")
    page.click('#moves [data-ply="48"]')
    expect(page.locator("#status")).to_contain_text("O has won on count, 5 boards to 4.")
    page.click('#moves [data-ply="2"]')
    expect(page.locator("#status")).to_contain_text("Move 2 of 48")
    play(page, 30)
    expect(page.locator("#moves")).to_have_text(re.compile(r"^\s*Moves: 74 43 30 \d\d\s*$"))
    assert (page.input_value("#x"), page.input_value("#o")) == ("", "random")
    page.reload()
    page.click("#back")
    expect(page.locator("#status")).to_contain_text("mcts (X) against random (O). Move 2 of 48.")


def test_arrowing_down_a_list_leaves_only_the_last_agents_move(page):
    page.select_option("#o", "")
    play(page, 0)
    page.focus("#o")
    for name in ("random", "perfect"):
        page.keyboard.press("ArrowDown")
        expect(page.locator("#o")).to_have_value(name)
        wait_for_our_turn(page, 1)
    expect(page.locator("#moves")).to_have_text("Moves: 0 4")
    assert page.url.endswith("moves=0.4")


def test_the_address_keeps_the_game_and_the_settings(page):
    chosen = {"#game": "ultimate", "#time": "10", "#adviser": "random", "#o": "mcts", "#x": ""}
    for control, choice in chosen.items():
        page.select_option(control, choice)
    page.check("#show-view")
    play(page, 44)
    wait_for_our_turn(page, 1)
    played = moves_on(page)
    page.reload()
    expect(page.locator("#view")).to_contain_text("random gives only a move")
    assert {control: page.input_value(control) for control in chosen} == chosen
    assert moves_on(page) == played
    page.select_option("#adviser", "mcts")
    expect(page.locator("#view")).to_contain_text("Visits")
    with page.expect_request(lambda sent: sent.url.endswith("/view")):
        page.select_option("#time", "200")


def test_a_failed_move_can_be_asked_for_again(page):
    page.route("**/api/move", lambda route: route.fulfill(status=500, body=""), times=1)
    play(page, 0)
    expect(page.locator("#status")).to_have_text("Stopped: the request failed.")
    page.click("#retry")
    expect(page.locator("#moves")).to_have_text("Moves: 0 4")
    expect(page.locator("#error")).to_be_hidden()


def test_a_failed_button_can_be_tried_again(page):
    page.route("**/api/beaten*", lambda route: route.abort(), times=1)
    page.click("#open-beaten")
    page.click("#retry")
    expect(page.locator("#status")).to_contain_text("Move 0 of")


def test_a_phone_on_its_side_shows_the_board_and_the_status(visit):
    page = visit(size={"width": 740, "height": 340})
    for part in ("#board", "#status", "#undo"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_sliding_through_the_sweeps_of_value_iteration(page):
    page.select_option("#learner", "vi")
    expect(page.locator("#step")).to_contain_text("After 0 sweeps:")
    expect(page.locator('[data-move="0"]')).to_contain_text("0.00")
    # The page is drawn at once, before the server can answer, and that must move nothing.
    before, waiting = page.locator("#snapshot").evaluate(
        """slider => {
            const place = () => slider.getBoundingClientRect().top + scrollY;
            const before = place();
            slider.value = 1;
            slider.dispatchEvent(new Event("input"));
            return [before, place()];
        }"""
    )
    assert waiting == pytest.approx(before, abs=1)
    page.press("#snapshot", "End")
    expect(page.locator("#step")).to_have_text("After 5 sweeps: 99.6% optimal moves")
    expect(page.locator('[data-move="0"]')).to_contain_text("+0.71")
    page.fill("#typed", "XX./OO./...")
    page.press("#typed", "Enter")
    expect(page.locator('[data-move="2"]')).to_have_text("★ +0.90 true: win")


def test_teaching_a_pupil_and_saving_it(page, browser):
    page.click("#teach")
    expect(page.locator("#board")).to_be_in_viewport(ratio=1)
    for plies, move in enumerate("426"):
        play(page, move)
        wait_for_our_turn(page, 2 * plies)
    expect(page.locator(".changes tbody td")).to_have_text(["O.X .X. ...", "1", "0.00", "-5.00"])
    expect(page.locator("#status")).to_contain_text("Lesson 1 changed 1 of the pupil's values.")
    expect(page.locator("#board")).to_be_in_viewport(ratio=1)
    page.press("#games", "ControlOrMeta+a")
    page.keyboard.type("300000")
    page.dblclick("#practise button")
    expect_lessons(page, 2)
    page.reload()
    expect(page.locator("#lesson tr").last).to_contain_text("a loss → a draw")
    page.fill("#name", name := browser.browser_type.name)
    page.press("#name", "Enter")
    page.select_option("#victim", f"agents/{name}.npz")
    page.click("#open-beaten")
    expect(page.locator("#error")).to_contain_text("never loses")


def test_a_change_of_seat_drops_no_move(visit):
    page = visit("x=random&o=perfect&paused=1&moves=0.4.1.2.3")
    page.select_option("#x", "")
    expect_history(page, "0 4 1 2 3 6", 6)
    for seat, name in (("#x", "random"), ("#o", "heuristic")):
        page.select_option(seat, name)
        expect_history(page, "0 4 1 2 3 6", 6)

    page = visit("x=random&o=perfect&paused=1&moves=0.4.1.2.3")
    page.press("#x", "ArrowUp")
    expect_history(page, "0 4 1 2 3 6", 6)
    page.press("#x", "ArrowDown")
    expect(page.locator("#x")).to_have_value("random")
    expect_history(page, "0 4 1 2 3 6", 6)

    page = visit("o=&moves=0.4.1.2.3")
    for name in ("perfect", "random", ""):
        page.select_option("#o", name)
        expect_history(page, "0 4 1 2 3 6", 6)


def test_only_a_new_move_drops_the_later_ones(visit):
    game = "0 4 8 1 7 6 2 5 3"
    page = visit(f"moves={game.replace(' ', '.')}")
    page.click('[data-ply="4"]')
    for button, ply in (("#forward", 5), ("#undo", 4), ("#forward", 5), ("#forward", 6)):
        page.click(button)
        expect_history(page, game, ply)
    page.click("#undo")
    page.reload()
    expect_history(page, game, 5)
    # Each time O has one best move, and it is the one in the list.
    page.click("#pause")
    expect_history(page, game, 6)
    play(page, 2)
    expect_history(page, game, 8)
    page.click("#undo")
    expect_history(page, game, 6)
    play(page, 3)
    expect_history(page, "0 4 8 1 7 6 3 2", 8)


def test_each_game_keeps_its_moves_and_its_players(visit):
    page = visit("o=heuristic&moves=0.4")
    page.press("#game", "ArrowDown")
    expect(page.locator("#o")).to_have_value("champion")
    page.select_option("#o", "")
    play(page, 44)
    page.press("#game", "ArrowUp")
    expect_history(page, "0 4", 2)
    expect(page.locator("#o")).to_have_value("heuristic")
    page.reload()
    expect(page.locator("#saved-game")).to_have_value("1")
    page.click("#open-saved")
    expect(page.locator("#status")).to_contain_text("Move 0 of 5")
    page.click("#back")
    expect_history(page, "44", 1)
    page.select_option("#game", "tictactoe")
    expect_history(page, "0 4", 2)


def test_play_on_repeats_only_the_moves_of_the_seated_agents(visit):
    page = visit("x=perfect&o=random&paused=1&moves=0.4.1.8.2")
    page.click('[data-ply="3"]')
    page.click("#pause")
    expect_history(page, "0 4 1 8 2", 5)
    page.click('[data-ply="3"]')
    page.select_option("#o", "perfect")
    page.reload()
    page.click("#pause")
    expect(page.locator("#moves")).to_contain_text("Moves: 0 4 1 2")


def test_no_agent_stands_in_for_one_that_is_gone(visit):
    gone = "agents/gone.npz"
    for key in ("adviser", "learner", "start", "o"):
        page = visit(f"{key}={gone}&view=1&moves=0.4.8")
        expect(page.locator("#error")).to_contain_text(f"{gone} is not one of")
        expect(page.locator(f"#{key}")).to_have_value(gone)
    expect(page.locator("#status")).to_have_text("X played 8. Choose who plays O.")
    page.select_option("#o", "perfect")
    wait_for_our_turn(page, 3)
    expect(page.locator("#error")).to_be_hidden()


def test_playing_the_victims_move_keeps_its_view(visit):
    page = visit("view=1")
    page.click("#open-beaten")
    expect(page.locator("#status")).to_contain_text("heuristic_classic (O)")
    page.click("#forward")
    expect(page.locator(".cell.legal")).to_have_count(8)
    play(page, 4)
    expect(page.locator("#status")).to_contain_text("perfect plays X in place of its opponent.")
    wait_for_our_turn(page, 2)
    expect(page.locator("#adviser")).to_have_value("heuristic_classic")
    expect(page.locator("#view")).to_contain_text("heuristic_classic")


def test_a_games_lesson_follows_its_history(visit):
    page = visit(NEARLY_TAUGHT, LAPTOP)
    play(page, 6)
    expect_lessons(page, 1)
    for part in ("#lesson", "#board", "#status"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    for target, lessons in (
        ("#undo", 0),
        ("#forward", 1),
        ('[data-ply="2"]', 1),
        ('[data-ply="5"]', 1),
        ("#practise button", 2),
        ("#undo", 1),
        ('#board[aria-busy="false"] [data-move="6"]', 2),
        ("#undo", 1),
    ):
        page.click(target)
        expect_lessons(page, lessons)
    page.reload()
    play(page, 5)
    expect(page.locator("#moves")).to_contain_text("Moves: 4 0 2 1 5")
    assert re.search(r"steps=(.*?)&", page.url)[1] == "p10000"


def test_the_same_game_played_twice_is_two_lessons(visit):
    page = visit(f"steps=o40216&{NEARLY_TAUGHT}")
    play(page, 6)
    expect_lessons(page, 2)
    page.click("#new")
    play(page, 4)
    expect_history(page, "4 0", 2)
    page.click("#undo")
    expect_lessons(page, 2)
    page.click("#forget")
    expect_lessons(page, 1)
    page.click("#clear")
    expect_lessons(page, 0)


def test_a_full_pupil_goes_on_from_its_saved_self(visit, browser):
    page = visit("steps=" + ".".join(["o40216"] * 199 + ["p10000", "p10"]))
    expect(page.locator("#error")).to_contain_text("take the last lesson back, save the pupil")
    page.click("#forget")
    expect_lessons(page, 200)
    grade = page.locator("#lesson tbody td").nth(1)
    rate = grade.inner_text().split(" → ")[1]
    page.fill("#name", name := f"full-{browser.browser_type.name}")
    page.dblclick("#save button")
    page.select_option("#start", f"agents/{name}.npz")
    expect_lessons(page, 0)
    expect(grade).to_have_text(rate)
    page.click("#practise button")
    expect_lessons(page, 1)
    page.reload()
    page.select_option("#start", "")
    expect_lessons(page, 200)


def test_a_pupil_can_start_from_each_listed_agent(page, address):
    expect(page.locator("#start")).to_contain_text("mine.py")
    listed = page.locator("#start option").all_inner_texts()
    starts = [name for name in listed if not name.startswith("agents/")]
    assert starts == ["Nothing", "perfect", "vi", "mine.py"]
    for name in [*listed[1:], "random", "heuristic"]:
        answer = requests.post(f"{address}/api/pupil", json={"start": name}, timeout=180)
        assert answer.ok == (name in listed)


def test_the_q_table_downloads(chromium, address):
    page = chromium.new_page()
    page.goto(f"{address}/#adviser=vi")
    expect(page.locator("#status")).to_have_text("Your move as X.")
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.path().read_text().splitlines()[1].startswith(".........,0.71343281")
    page.close()
