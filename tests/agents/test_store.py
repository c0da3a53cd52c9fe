import json

import numpy as np
import pytest

from noughts.agents.store import FORMAT, Stored
from noughts.support.errors import NoughtsError


def test_a_stored_model_comes_back_whole(tmp_path):
    Stored("table", "tictactoe", {"a": [1]}, {"q": np.arange(3.0)}).save(tmp_path / "m.npz")
    stored = Stored.load(tmp_path / "m.npz")
    assert (stored.kind, stored.game, stored.details) == ("table", "tictactoe", {"a": [1]})
    assert stored.arrays["q"].tolist() == [0, 1, 2]


def test_a_model_cut_short_anywhere_is_refused(tmp_path):
    path = tmp_path / "m.npz"
    Stored("table", "tictactoe", {}, {"q": np.arange(99.0)}).save(path)
    whole = path.read_bytes()
    for length in range(0, len(whole), 17):
        path.write_bytes(whole[:length])
        with pytest.raises(NoughtsError, match="damaged"):
            Stored.load(path)


def test_pickles_are_never_loaded(tmp_path):
    header = json.dumps({"format": FORMAT, "kind": "table", "game": "tictactoe", "details": {}})
    np.savez(tmp_path / "m.npz", header=header, q=np.array([{}], dtype=object))
    with pytest.raises(NoughtsError, match="damaged"):
        Stored.load(tmp_path / "m.npz")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    np.savez(tmp_path / "m.npz", header=json.dumps({"format": FORMAT + 1}))
    with pytest.raises(NoughtsError, match="Upgrade"):
        Stored.load(tmp_path / "m.npz")
