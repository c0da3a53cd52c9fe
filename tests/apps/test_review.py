"""`review`: the mistakes of saved games, and the move that lost each."""

import shlex
from collections import Counter

import pytest

import plain_tictactoe as plain
from in_process import command, command_json, refusal
from noughts.evaluate.review import Mistake, _Choice, _decisive_mistake, review_game
from noughts.games.record import GameRecord
from noughts.search.alpha_beta import solve_moves
from support import random_game


def test_a_review_of_tictactoe_finds_just_the_mistakes():
    for seed in range(30):
        moves, positions = random_game("tictactoe", seed)
        found = review_game(
            1, 0.3, GameRecord(tuple(moves), "tictactoe", "", "", positions[-1].result)
        )
        optimal = [plain.optimal_moves(position.board) for position in positions[:-1]]
        wrong = [ply + 1 for ply, move in enumerate(moves) if int(move) not in optimal[ply]]
        assert [one.ply for one in found.mistakes] == wrong
        assert all(one.exact and int(one.best) in optimal[one.ply - 1] for one in found.mistakes)
        assert found.lost_at == (None if positions[-1].result == "draw" else wrong[-1])


@pytest.mark.slow
def test_a_review_of_ultimate_is_exact_late_and_blames_the_weaker_side_early(tmp_path):
    players = "champion:simulations=3000", "random"
    command("match", *players, "--game", "ultimate", "--games", "2", "--out", "g.txt", cwd=tmp_path)
    moves, positions = random_game("ultimate", seed=4)
    with (tmp_path / "g.txt").open("a") as file:
        file.write(" ".join(moves))
    *played, bare = command_json("review", "g.txt", "--simulations", "1000", cwd=tmp_path)["games"]
    blamed = [game[one["seat"]] for game in played for one in game["mistakes"]]
    assert set(blamed) == {"random"}
    assert all(game["lost_at"] > 3 for game in played)
    late = {one["ply"] - 1: one for one in bare["mistakes"] if one["exact"]}
    assert late
    for ply, position in enumerate(positions[:-1]):
        if position.free_cells <= 20:
            values = solve_moves(position)
            assert (ply in late) == (values[moves[ply]] < max(values.values()))
            assert ply not in late or values[late[ply]["best"]] == max(values.values())


@pytest.mark.slow
def test_a_review_names_the_game_that_breaks_the_rules(tmp_path):
    (tmp_path / "g.txt").write_text("0 1 3 2 6\n")
    assert "lost the game" in command("review", "g.txt", cwd=tmp_path)
    (tmp_path / "g.txt").write_text("0 1 3 2 6\n4 4\n")
    assert "game 2 breaks the rules" in refusal("review", "g.txt", cwd=tmp_path)


@pytest.mark.parametrize(
    ("turns", "lost_at"),
    [
        # The largest drop was given back.
        ([(0.6, -0.8), (0.0, 0.0), (0.0, -0.4), (-0.5, -0.6)], 3),
        # Most of it was given back, though the game was never level again.
        ([(0.0, -0.9), (-0.3, -0.7), (-0.8, -0.8)], 2),
        # A little was given back, and later slips only made a lost game worse.
        ([(0.0, -0.7), (-0.6, -0.8), (-0.8, -1.0)], 1),
        # A won game was thrown away, but the draw was lost later.
        ([(0.9, -0.1), (-0.1, -0.1), (-0.1, -0.4), (-0.5, -0.5)], 3),
        # It was level after its only mistake, and no move that lost the game was found.
        ([(0.0, -0.9), (0.1, 0.1), (-1.0, -1.0)], None),
    ],
)
def test_the_game_is_lost_by_a_move_after_which_it_is_never_saved(turns, lost_at):
    choices = []
    for ply, (best, played) in enumerate(turns, start=1):
        mistake = Mistake(ply, "x", "", "", played, best, exact=False) if played < best else None
        choices.append(_Choice(ply, "x", best, mistake))
    decisive = _decisive_mistake(choices)
    assert (decisive and decisive.ply) == lost_at


@pytest.mark.slow
def test_a_players_losses_are_summed_up_by_phase_with_a_command_for_each_position(tmp_path):
    records = []
    for seed in range(12):
        moves, positions = random_game("tictactoe", seed)
        x, o = [("me", "you"), ("you", "me"), ("you", "they")][seed % 3]
        records.append(GameRecord(tuple(moves), "tictactoe", x, o, positions[-1].result))
    (tmp_path / "g.txt").write_text("".join(record.line() for record in records))
    everything = command_json("review", "g.txt", cwd=tmp_path)["games"]
    found = command_json("review", "g.txt", "--player", "me", "--losses", cwd=tmp_path)

    lost = [game for game in everything if game[{"x": "o"}.get(game["result"], "x")] == "me"]
    lost = [game for game in lost if game["result"] != "draw"]
    for game in lost:
        game["mistakes"] = [one for one in game["mistakes"] if game[one["seat"]] == "me"]
    assert found["games"] == lost != []

    mistakes = [one for game in lost for one in game["mistakes"]]
    phases = ["opening"] * 2 + ["middlegame"] * 2 + ["endgame"] * 5
    summary = {row["phase"]: row for row in found["summary"]}
    for column, plies in (
        ("mistakes", [one["ply"] for one in mistakes]),
        ("games_lost", [game["lost_at"] for game in lost]),
    ):
        counted = Counter({phase: row[column] for phase, row in summary.items()})
        assert counted == Counter(phases[ply - 1] for ply in plies)
    assert sum(row["moves"] for row in summary.values()) == sum(len(g["moves"]) // 2 for g in lost)

    for one in mistakes:
        seen = command_json(*shlex.split(one["command"])[1:], cwd=tmp_path)["moves"]
        assert seen[one["move"]]["true_value"] == one["value"] < seen[one["best"]]["true_value"]
    assert mistakes[0]["command"] in command("review", "g.txt", "--losses", cwd=tmp_path)
    assert "Did you mean 'they'" in refusal("review", "g.txt", "--player", "thee", cwd=tmp_path)
