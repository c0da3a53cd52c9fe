"""The environments: their libraries' own checkers, and the faults that such environments have."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from pettingzoo.test import api_test, seed_test
from stable_baselines3.common.env_checker import check_env as check_for_sb3

import noughts
from noughts.envs import gymnasium_env, pettingzoo_env, vector_env
from noughts.games.catalog import get_game
from noughts.games.registry import GAMES
from support import random_game

# The checkers play without the mask, and would like an observation that is a vector.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def random_actions(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


@pytest.mark.parametrize("game", GAMES)
def test_the_checkers_pass(game):
    check_env(noughts.envs.gymnasium_env(game))
    check_for_sb3(gymnasium_env(game))
    api_test(pettingzoo_env(game), num_cycles=200)
    seed_test(lambda: pettingzoo_env(game), num_cycles=50)


@pytest.mark.parametrize("seat", "xo")
def test_one_learner_sees_its_own_side_and_is_paid_for_the_opponents_last_move(seat):
    env, rng, rewards = gymnasium_env("tictactoe", "perfect", seat), np.random.default_rng(1), set()
    for seed in range(30):
        (seen, info), is_over = env.reset(seed=seed), False
        assert seen[:2].sum(axis=(1, 2)).tolist() == [0, seat == "o"]
        while not is_over:
            assert env.position.mover == seat
            assert (seen == env.position.observation()).all()
            assert (info["action_mask"] == env.action_masks()).all()
            seen, reward, is_over, _, info = env.step(random_actions(env.action_masks(), rng))
        assert reward == (0 if env.position.result == "draw" else -1)
        assert seen[0].sum() == env.position.board.count(seat)
        rewards.add(reward)
    assert -1 in rewards


@pytest.mark.parametrize("game", GAMES)
def test_two_learners_are_both_paid(game):
    env, (moves, positions) = pettingzoo_env(game), random_game(game, seed=3)
    for move, position in zip(moves, positions, strict=False):
        waiting = next(one for one in env.agents if one != env.agent_selection)
        assert (env.last()[0]["observation"] == position.observation()).all()
        assert not env.observe(waiting)["action_mask"].any()
        env.step(get_game(game).actions[move])
    paid = {}
    for player in env.agent_iter():
        paid[player] = env.last()[1]
        env.step(None)
    for_x = {"x": 1, "draw": 0, "o": -1}[positions[-1].result]
    assert paid == {"player_0": for_x, "player_1": -for_x}


@pytest.mark.parametrize(
    ("game", "opponent"),
    [*((g, "random") for g in GAMES), ("ultimate", "mcts:simulations=5,nodes=100")],
)
def test_each_of_many_games_follows_the_plain_rules(game, opponent):
    env, rng, ended = vector_env(game, 8, opponent), np.random.default_rng(1), 0

    def follow(position, seat, planes):
        """Plays the opponent's new mark, if the observation has one."""
        theirs = [at for at in np.flatnonzero(planes[1]) if position.board[at] == "."]
        position = position.play(theirs[0]) if theirs else position
        assert planes[0].sum() == position.board.count(seat)
        assert (planes[2].ravel() == position.action_mask()).all()
        return position

    def begin(planes):
        seat = "o" if planes[1].any() else "x"
        return follow(noughts.new_game(game), seat, planes), seat

    games = list(map(begin, env.reset(seed=1)[0]))
    for _ in range(70):
        assert (env.action_masks() == [position.action_mask() for position, _ in games]).all()
        actions = random_actions(env.action_masks(), rng)
        seen, rewards, over, _, infos = env.step(actions)
        assert env.observation_space.contains(seen)
        for at, (position, seat) in enumerate(games):
            last = infos["final_obs"][at] if over[at] else seen[at]
            position = follow(position.play(actions[at]), seat, last)
            assert over[at] == (position.result is not None)
            assert rewards[at] == {None: 0, "draw": 0, seat: 1}.get(position.result, -1)
            games[at] = begin(seen[at]) if over[at] else (position, seat)
        ended += over.sum()
    assert ended >= 8


def test_many_games_against_a_table_end_as_the_exact_grade_says():
    env = RecordEpisodeStatistics(vector_env("tictactoe", 2000, "perfect", "o"))
    rng, results = np.random.default_rng(1), []
    env.reset(seed=1)
    for _ in range(100):
        _, rewards, over, _, _ = env.step(random_actions(env.unwrapped.action_masks(), rng))
        results += rewards[over].tolist()
    assert -np.mean(results) == pytest.approx(noughts.grade("perfect")["win_rate_x"], abs=0.005)
    assert np.mean(env.return_queue) < 0


def test_a_seed_decides_many_games():
    env = vector_env("ultimate", 16, seat="o")
    first, again, other = (env.reset(seed=seed)[0] for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_an_illegal_action_never_passes_unnoticed():
    one, many, two = gymnasium_env(seat="x"), vector_env("tictactoe", 2, seat="x"), pettingzoo_env()
    for env, centre in ((one, 4), (many, [4, 4]), (two, 4)):
        env.reset(seed=1)
        env.step(centre)
    with pytest.warns(UserWarning, match="illegal action"):
        _, reward, is_over, _, info = one.step(4)
    assert (reward, is_over, info["illegal_action"]) == (-1, True, True)
    with pytest.warns(UserWarning, match="illegal action"):
        _, rewards, over, _, infos = many.step([4, many.action_masks()[1].argmax()])
    assert infos["final_info"]["illegal_action"].tolist() == [1, 0]
    assert [part.tolist() for part in (rewards, over, infos["illegal_action"])] == [
        [-1, 0],
        [1, 0],
        [1, 0],
    ]
    with pytest.warns(UserWarning, match="illegal action"):
        two.step(4)
    assert two.rewards == {"player_0": 1, "player_1": -1}


@pytest.mark.parametrize(
    ("make", "action", "message"),
    [
        (lambda: gymnasium_env("ultimate", seat="o", illegal="raise"), None, "is not legal"),
        (lambda: gymnasium_env(), 9, "from 0 to 8"),
        (lambda: vector_env("tictactoe", 2), [0, -1], "from 0 to 8"),
        (lambda: vector_env("tictactoe", 2), [0], "Give 2 actions"),
    ],
)
def test_a_wrong_action_is_a_clear_error(make, action, message):
    env = make()
    env.reset(seed=1)
    with pytest.raises(noughts.NoughtsError, match=message):
        env.step(env.action_masks().argmin() if action is None else action)


@pytest.mark.parametrize("game", GAMES)
def test_against_itself_each_step_is_one_move_and_pays_its_mover(game):
    env, rng = vector_env(game, 4, "self"), np.random.default_rng(1)
    env.reset(seed=1)
    positions, endings = [noughts.new_game(game)] * 4, 0
    for _ in range(150):
        actions = random_actions(env.action_masks(), rng)
        seen, rewards, ended, *_ = env.step(actions)
        for index, before in enumerate(positions):
            after = before.play(int(actions[index]))
            assert ended[index] == bool(after.result)
            assert rewards[index] == {None: 0, "draw": 0, before.mover: 1}.get(after.result, -1)
            positions[index] = noughts.new_game(game) if after.result else after
            assert (seen[index] == positions[index].observation()).all()
        endings += ended.sum()
    assert endings > 4


def test_self_play_is_refused_where_it_would_mean_nothing():
    with pytest.raises(noughts.NoughtsError, match="takes both seats"):
        vector_env("tictactoe", 2, "self", seat="x")
    with pytest.raises(noughts.NoughtsError, match="use `vector_env`"):
        gymnasium_env("tictactoe", "self")


@pytest.mark.parametrize("opponent", ["self", "random"])
def test_random_openings_have_every_length_and_leave_a_move(opponent):
    env = vector_env("tictactoe", 500, opponent, opening_plies=8)
    assert set(env.reset(seed=1)[0][:, :2].sum(axis=(1, 2, 3))) == set(range(9))
    assert env.action_masks().any(axis=1).all()
