"""DQN, PPO and AlphaZero: their shared parts beside plain ones, and what they learn."""

import copy

import numpy as np
import pytest
import torch

from noughts.evaluate.exact.grading import grade
from noughts.evaluate.sampled.measures import against
from noughts.games.catalog import get_game
from noughts.learn.deep_rl.learner import Network, Replay, draw, lambda_returns
from noughts.learn.torch_tools import Adam
from noughts.search.network import outputs
from noughts.support.errors import NoughtsError
from noughts.support.seeds import make_reproducible
from support import builtin, random_game, shipped, snapshots


def trained(name, opponent=None, seed=1, **changes):
    make_reproducible(seed)
    return snapshots(shipped("deep_rl", name, snapshots=1, **changes), opponent=opponent)[-1].model


@pytest.mark.parametrize("game", ["tictactoe", "ultimate"])
def test_numpy_runs_the_network_as_torch_does(game):
    network = Network(get_game(game).side, [8, 6, 4])
    seen = np.array([position.observation() for position in random_game(game, 1)[1][:-1]])
    logits, values = (part.detach().numpy() for part in network(torch.tensor(seen)))
    given, legal = outputs(network.as_net(), seen), seen[:, 2].reshape(len(seen), -1) > 0
    assert given[:, :-1][legal] == pytest.approx(logits[legal], abs=1e-5)
    assert np.tanh(given[:, -1]) == pytest.approx(values, abs=1e-5)
    assert (logits[~legal] < -1e8).all()


def test_adam_steps_as_torchs_own_class_does():
    ours = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.ReLU(), torch.nn.Linear(4, 2))
    theirs, inputs = copy.deepcopy(ours), torch.randn(10, 3)
    adam, plain = (
        Adam(ours, 0.1, weight_decay=0.2),
        torch.optim.AdamW(theirs.parameters(), 0.1, weight_decay=0.2),
    )
    for _ in range(5):
        adam.descend(ours(inputs).square().mean())
        plain.zero_grad()
        theirs(inputs).square().mean().backward()
        plain.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize(("trace", "expected"), [(1, [-1, 1, -0.4]), (0, [-0.2, 1, -0.4])])
def test_returns_change_sign_with_the_mover_and_stop_at_a_games_end(trace, expected):
    rewards, discounts, values = (
        torch.tensor(column)[:, None]
        for column in ([0.0, 1, 0], [-1.0, 0, -1], [0.1, 0.2, 0.3, 0.4])
    )
    assert lambda_returns(rewards, discounts, values, trace)[:, 0].tolist() == pytest.approx(
        expected
    )


def test_the_replay_keeps_the_latest_rows_whole():
    replay = Replay(5)
    for rows in torch.arange(9).split(3):
        replay.add(rows, -rows)
    numbers, negatives = replay.sample(500)
    assert set(numbers.tolist()) == {4, 5, 6, 7, 8}
    assert (negatives == -numbers).all()


def test_moves_are_drawn_by_their_chances():
    torch.manual_seed(1)
    drawn = draw(torch.tensor([0.7, 0.0, 0.3]).log().expand(20_000, 3))
    assert (drawn.bincount() / 20_000).tolist() == pytest.approx([0.7, 0, 0.3], abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "rate"), [("dqn", 0.98), ("ppo", 0.99), ("alphazero", 0.99)])
def test_the_shipped_entries_reach_their_marks(name, rate):
    # Another processor rounds otherwise, which acts as another seed, so a rare miss may be made up.
    cards = (grade(trained(name, seed=seed)).figures for seed in (1, 2))
    assert any(
        card["optimal_move_rate"] >= rate and (card["unbeatable"] or name == "ppo")
        for card in cards
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dqn", "ppo"])
def test_against_a_given_opponent_it_learns_to_beat_it(name):
    agent = trained(name, builtin("random"), steps=60_000, opening_plies=0)
    assert grade(agent).figures["win_rate_x"] > 0.9


@pytest.mark.slow
def test_in_ultimate_ppo_soon_beats_random_play():
    agent = trained("ppo", game="ultimate", steps=100_000, hidden=[16, 64], learning_rate=0.003)
    assert against(agent, builtin("random", "ultimate"), 200, 1)["vs_random/score_low"] > 0.5


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("alphazero", {"opponent": "models/random"}, "plays itself"),
        ("dqn", {"replay": 10**9}, "the limit is 4"),
        ("ppo", {"opening_plies": 9}, "from 0 to 8"),
    ],
)
def test_what_could_not_work_is_refused_at_once(name, changes, message):
    with pytest.raises(NoughtsError, match=message):
        shipped("deep_rl", name, **changes).check({})


def test_a_board_with_no_blocks_is_read_whole():
    network = Network(4, [8, 6])
    seen = torch.cat([torch.rand(5, 2, 4, 4).round(), torch.ones(5, 1, 4, 4)], dim=1)
    logits = network(seen)[0].detach().numpy()
    assert logits.shape == (5, 16)
    assert outputs(network.as_net(), seen.numpy())[:, :-1] == pytest.approx(logits, abs=1e-5)
