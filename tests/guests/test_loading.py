"""Code that was only half loaded is never taken for whole, and whole code is never doubted."""

import json

import pytest

import noughts as api
from support import noughts

pytestmark = pytest.mark.slow

TABLE = """Q = {}
def move(position): return Q.get(position.board, position.legal[0])
"""
TRAIN = TABLE + "def train(games=1): Q['.' * 9] = '4'\n"
GUARD = "if __name__ == '__main__':\n  "
PLAIN = "def move(position): return position.legal[0]\n"
PLAY = "def play():\n  cells = ['.'] * 9\n  while True:\n    cells[int(input())] = 'x'\n"
LEARNER = """class Agent:
  def __init__(self): self.q = {}
  def update(self, board): self.q[board] = '4'
  def move(self, position): return self.q.get(position.board, position.legal[0])
"""

IN_DOUBT = {
    "training under the guard": (TRAIN + GUARD + "train()", "`train` did not train"),
    "training that is never called": (TRAIN, "line 3: nothing calls `train`"),
    "training that is switched off": (TRAIN + "ON = False\nif ON: train()", "nothing calls"),
    "training by another name": (
        TABLE + "def run(): Q['a'] = 1\n" + GUARD + "run()",
        "would have changed `Q`",
    ),
    "a setting under the guard": (
        "AT = 0\ndef move(position): return position.legal[AT]\n" + GUARD + "AT = -1",
        "would have changed `AT`",
    ),
    "an update that nothing calls": (LEARNER, "`q`, which the agent reads, was still empty"),
    "a learn that takes arguments": (LEARNER.replace("update", "learn"), "nothing calls `learn`"),
    "a prompt before training": (TRAIN + "n = int(input())\ntrain(n)", "line 4: it asked"),
    "a prompt that is swallowed": (
        TRAIN + "try: n = int(input())\nexcept Exception: n = 0\ntrain(n)",
        "`train` did not train",
    ),
    "a prompt inside main": (
        TRAIN + "def main():\n  n = input()\n  train(n)\nmain()",
        "line 5: it asked for input",
    ),
    "a prompt inside training": (
        TABLE + "def train():\n  input()\n  Q['a'] = 1\ntrain()",
        "`train` did not train",
    ),
    "a model that was not handed in": (
        "import pickle\ntry: W = pickle.load(open('w.pkl', 'rb'))\nexcept OSError: W = 0\n"
        "def move(position): return position.legal[W]",
        "the file w.pkl, which is not there",
    ),
    "an array of zeros": (
        "import numpy\nQ = numpy.zeros((99, 9))\ndef fill(table): table[0] = 1\n"
        "def move(position): return position.legal[int(Q[0, 0])]\n" + GUARD + "fill(Q)",
        "`Q`, which the agent reads, was still empty",
    ),
    "training whose failure is caught": (
        TRAIN + "try: train(1 / 0)\nexcept Exception: pass",
        "`Q`, which the agent reads, was still empty",
    ),
    "an exit before training": (
        TRAIN + "def main():\n  raise SystemExit\n  train()\nmain()",
        "line 5: it called `exit`. So `train` did not train",
    ),
    "a failed assert": (PLAIN + "assert 1 == 2", "line 2: AssertionError"),
    "a loop that cannot end": (PLAIN + "while True:\n  try: pass\n  except: pass", "line 2: this"),
    "a loop over events": (
        PLAIN + "def events(): return []\ndef show():\n  going = True\n  while going:\n"
        "    for event in events():\n      if event == 'quit': going = False\nshow()",
        "line 5: this loop never ends",
    ),
    "a pygame window": (
        PLAIN + "import pygame\npygame.init()\npygame.display.set_mode((9, 9))\nframes = [0]\n"
        "while True:\n  frames[0] += 1\n  if pygame.event.get(pygame.QUIT): break",
        "line 6: this loop never ends",
    ),
    "a window that blocks": (PLAIN + "root = None\nroot.mainloop()", "line 3: this waits"),
    "two agents that differ": (
        "class Agent:\n  def move(self, position): return position.legal[0]\nopponent = Agent()\n"
        "class Mine:\n  def move(self, position): return position.legal[-1]",
        "Mine would play otherwise",
    ),
}
WHOLE = {
    "training that a guard only repeats": TRAIN + "train()\n" + GUARD + "train()",
    "a learn that a guard calls too": LEARNER
    + "  def learn(self): self.update('a')\n"
    + GUARD
    + "a = Agent()\n  a.learn()",
    "a cache that is passed around": "MEMO = {}\ndef pick(position, memo):\n"
    "  memo[position.board] = position.legal[-1]\n  return position.legal[0]\n"
    "def move(position): return pick(position, MEMO)",
    "a helper that only sounds like training": PLAIN + "def fit_to_window(size): return size // 3",
    "a demo under the guard": PLAIN + PLAY + GUARD + "play()",
    "a game with no guard": PLAIN + PLAY + "play()",
    "training and then a game": TRAIN + PLAY + "def main():\n  train()\n  play()\nmain()",
    "training and a guarded game": TRAIN + PLAY + "train()\n" + GUARD + "play()",
    "a pause before training": TRAIN + "input('Press Enter')\ntrain()",
    "a learn with no arguments": LEARNER + "  def learn(self): self.update('a')",
    "training as it is made": LEARNER + "class B(Agent):\n  def __init__(self):\n"
    "    self.q = {}\n    self.fit()\n  def fit(self): self.update('a')\nagent = B()",
    "a table that was trained earlier": TRAIN
    + "import json, os\nif os.path.exists('q.json'): Q.update(json.load(open('q.json')))\n"
    + GUARD
    + "train()",
    "a cache that a demo would fill": "SEEN = {}\ndef move(position):\n"
    "  return SEEN.setdefault(position.board, position.legal[0])\n" + GUARD + "move(None)",
    "a board that search and game share": "board = [0] * 9\ndef move(position):\n  board[0] = 1\n"
    "  return position.legal[0]\n" + GUARD + "board[int(input())] = 2",
    "a long loop that learns": TABLE + "import time\nend = time.time() + 2.6\n"
    "while True:\n  Q['a'] = Q.get('a', 0) + 1\n  if time.time() > end: break",
    "a helper beside the agent": "def count(position): return len(position.legal) % 2\n" + PLAIN,
    "two agents that play alike": "class A:\n  def move(self, position): return position.legal[0]\n"
    "a = A()\nclass B:\n  def move(self, position): return min(position.legal)",
}


def doubts_of(folder, code):
    (folder / "q.json").write_text('{"a": "1"}')
    (folder / "mine.py").write_text(code)
    agent = api.load_agent(folder / "mine.py")
    agent.unload()
    return " ".join(agent.doubts)


@pytest.mark.parametrize("kind", IN_DOUBT)
def test_it_says_what_was_skipped_or_chosen(tmp_path, kind):
    code, message = IN_DOUBT[kind]
    assert message in doubts_of(tmp_path, code)


@pytest.mark.parametrize("kind", WHOLE)
def test_whole_code_is_not_doubted(tmp_path, kind):
    assert doubts_of(tmp_path, WHOLE[kind]) == ""


def test_training_in_a_module_beside_it_counts_too(tmp_path):
    (tmp_path / "table.py").write_text(TRAIN + GUARD + "train()")
    code = "import table\ndef choose(position): return table.move(position)\n"
    assert "table.py, line 4: what stands under" in doubts_of(tmp_path, code)
    assert doubts_of(tmp_path, code + "table.train()") == ""


@pytest.mark.parametrize("draw", ["numpy.random.rand()", "numpy.random.default_rng().random()"])
def test_a_library_that_only_a_helper_imports_is_seeded(tmp_path, draw):
    (tmp_path / "brain.py").write_text(f"import numpy\nW = [{draw} for _ in range(9)]")
    (tmp_path / "mine.py").write_text("from brain import W\ndef probabilities(position): return W")
    assert api.analyse(tmp_path / "mine.py") == api.analyse(tmp_path / "mine.py")


@pytest.mark.parametrize("cell", ["import no_such_bar", "%run train.py", "not ) Python"])
def test_a_failed_cell_shows_in_the_grade(tmp_path, cell):
    cells = [
        {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": 1, "source": code}
        for code in ("%matplotlib inline\n" + PLAIN, cell)
    ]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    (tmp_path / "hw.ipynb").write_text(json.dumps(notebook))
    card = api.grade(tmp_path / "hw.ipynb", seat="x")
    assert card["status"] == "incomplete"
    assert "hw.ipynb, cell 2, line 1" in card["note"]


@pytest.mark.parametrize(
    ("code", "way_in"),
    [
        ("def minimax(board): return board[0][0]", "--adapter cs50"),
        ("while True:\n  input()\n  print(0, 0)", "'codingame:python mine.py'"),
    ],
)
def test_a_refusal_names_the_way_in(tmp_path, code, way_in):
    (tmp_path / "mine.py").write_text(code)
    assert way_in in noughts("grade", "mine.py", cwd=tmp_path, status=2).stderr


def test_the_starter_adapter_in_a_refusal_works(tmp_path):
    (tmp_path / "mine.py").write_text(
        "def full(state): return ' ' not in state\n"
        "def free(state): return [at for at in range(9) if state[at] == ' ']\n"
        "def minimax(state, depth, player): return free(state)[depth - 1]"
    )
    refusal = noughts("grade", "mine.py", cwd=tmp_path, status=2).stderr
    (tmp_path / "adapter.py").write_text(refusal[refusal.index("def move(submission") :])
    assert api.analyse(f"{tmp_path}/mine.py:adapter={tmp_path}/adapter.py")["move"] == "8"


@pytest.mark.parametrize(
    "reading",
    [
        "open('at.txt').read() if os.path.exists('at.txt') else 0",
        "open('agents/at.txt').read() if os.path.exists('agents/at.txt') else 0",
        "open('at' + '.txt').read() and open('agents' + '/at' + '.txt').read()",
    ],
)
def test_a_file_finds_data_beside_it_and_from_the_working_folder(tmp_path, monkeypatch, reading):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents/at.txt").write_text("5")
    code = f"import os\ndef move(position): return int({reading})"
    (tmp_path / "agents/mine.py").write_text(code)
    assert api.analyse("agents/mine.py")["move"] == "5"
