"""What other libraries ask of an environment: ids, Gymnasium's vector API and wrappers, pickles."""

import copy
import pickle
import subprocess
import sys
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as wrappers

import noughts
from noughts.agents.played import START, UNPLAYED, Turn
from noughts.agents.table import MEMORY, TableAgent, lowest
from noughts.envs import gymnasium_env, pettingzoo_env, vector_env
from noughts.envs.compiled import CompiledGames
from noughts.envs.games import GamesInTurn
from noughts.envs.spaces import Setup
from noughts.envs.vector import ManyGames
from noughts.games.catalog import get_game
from noughts.games.registry import GAMES
from noughts.guests.stored import files_of, from_stored, to_stored

SEARCH = "mcts:simulations=5,nodes=100"
# The first is compiled, and the second is asked game by game.
BOTH_KINDS = pytest.mark.parametrize("opponent", ["random", SEARCH])


def random_actions(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


def lowest_as_a_table():
    return TableAgent(lowest(get_game("tictactoe").tree.legal), game="tictactoe")


def play(env, steps, seed=(5, 3, 9, 4)):
    """Returns all that a vector environment gives, with partial resets where it needs them."""
    rng = np.random.default_rng(1)
    given = [env.reset(seed=list(seed))]
    for _ in range(steps):
        seen = given[-1][0]
        given.append(env.step(random_actions(seen[:, 2].reshape(len(seen), -1), rng)))
        ended = given[-1][2]
        if env.metadata["autoreset_mode"] == AutoresetMode.DISABLED and ended.any():
            given.append(env.reset(options={"reset_mask": ended}))
    # A vector's infos hold only numbers, and so leave out the single environment's `seat`.
    for *_, infos in given:
        for part in (infos, infos.get("final_info", {})):
            part.pop("seat", None)
            part.pop("_seat", None)
    return given


def assert_same(ours, theirs):
    assert len(ours) == len(theirs)
    for one, other in zip(ours, theirs, strict=True):
        assert data_equivalence(one, other, exact=True), (one, other)


@pytest.mark.parametrize("game", GAMES)
def test_each_game_has_an_id_that_takes_the_keywords(game):
    name = f"noughts.envs:noughts/{game}-v0"
    made = gymnasium.make(name, seat="o", opening_plies=3, render_mode="ansi")
    direct = gymnasium_env(game, seat="o", opening_plies=3)
    assert_same(made.reset(seed=1), direct.reset(seed=1))
    assert_same(gymnasium.make(direct.spec).reset(seed=1), direct.reset(seed=1))
    assert (made.action_masks() == direct.action_masks()).all()
    assert made.render() == direct.position.diagram()

    many = gymnasium.make_vec(name, 4, seat="o", opening_plies=3)
    same = vector_env(game, 4, seat="o", opening_plies=3, autoreset_mode="NextStep")
    assert_same(play(many, 40), play(same, 40))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_compiled_games_and_games_in_turn_give_what_gymnasiums_own_vector_gives(mode):
    """The opponent draws no lots, so all three play the same games."""
    agent = lowest_as_a_table()
    for seat in "xo":
        setup = Setup(get_game("tictactoe"), agent, seat)
        makers = [lambda seat=seat: gymnasium_env("tictactoe", agent, seat)] * 4
        expected = play(SyncVectorEnv(makers, autoreset_mode=mode), 30)
        for games in (CompiledGames(setup, 4, agent.complete()), GamesInTurn(setup, 4)):
            assert_same(play(ManyGames(setup, games, mode, None), 30), expected)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_against_a_search_the_games_are_those_of_single_environments_with_the_same_seeds(mode):
    makers = [lambda: gymnasium_env("ultimate", SEARCH, opening_plies=40)] * 4
    ours = vector_env("ultimate", 4, SEARCH, opening_plies=40, autoreset_mode=mode)
    assert_same(play(ours, 30), play(SyncVectorEnv(makers, autoreset_mode=mode), 30))


def test_the_compiled_opponent_picks_evenly_among_its_legal_moves():
    env = vector_env("ultimate", 16_200, seat="o")
    anywhere = env.reset(seed=1)[0][:, 1].reshape(-1, 81).mean(axis=0)
    assert anywhere == pytest.approx(np.full(81, 1 / 81), rel=0.3)
    env = vector_env("ultimate", 16_200, seat="x")
    env.reset(seed=1)
    forced = env.step(np.full(16_200, 40))[0][:, 1].reshape(-1, 81).mean(axis=0)
    mask = noughts.new_game("ultimate").play(40).action_mask()
    assert forced == pytest.approx(mask / 8, rel=0.1)


@BOTH_KINDS
def test_a_game_depends_on_its_own_seed_alone(opponent):
    env = vector_env("ultimate", 3, opponent, opening_plies=20)
    first = env.reset(seed=7)[0]
    assert (env.reset(seed=[9, 8, np.int64(7)])[0] == first[::-1]).all()
    assert (first[0] != first[1]).any()
    going_on = env.reset()[0]
    env.reset(seed=np.array([9, 8, 7]))
    mixed = env.reset(seed=[None, 8, None])[0]
    assert (mixed == [going_on[0], first[1], going_on[2]]).all()


@BOTH_KINDS
def test_a_reset_mask_starts_only_its_games(opponent):
    env = vector_env("ultimate", 3, opponent, seat="x")
    env.reset(seed=1)
    before = env.step([40, 40, 40])[0]
    seen, infos = env.reset(options={"reset_mask": np.array([False, True, False])})
    assert (seen[[0, 2]] == before[[0, 2]]).all()
    assert not seen[1, :2].any()
    assert infos["_action_mask"].tolist() == [False, True, False]


@BOTH_KINDS
def test_a_refused_step_moves_no_game(opponent):
    env = vector_env("ultimate", 2, opponent, seat="o", illegal="raise")
    env.reset(seed=1)
    masks = env.action_masks()
    with pytest.raises(noughts.NoughtsError, match="not legal in game 1"):
        env.step([masks[0].argmax(), masks[1].argmin()])
    assert (env.action_masks() == masks).all()


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda env: env.step([0, 0]), r"Call `reset\(\)`"),
        (lambda env: env.reset(seed=[1]), "a list of 2"),
        (lambda env: env.reset(seed=-1), "not negative"),
        (lambda env: env.reset(options={"reset_mask": [0, 1]}), "2 booleans"),
        (lambda env: env.reset(options={"reset_mask": [True, False]}), "every game"),
        (lambda env: [env.reset(seed=1), *(env.step([4, 4]) for _ in "123")], "Game 1 is over"),
        (lambda env: vector_env("tictactoe", 2, autoreset_mode="next_step"), "NextStep"),
    ],
)
@pytest.mark.filterwarnings("ignore:An illegal action")
def test_misuse_is_a_clear_error(misuse, message):
    with pytest.raises(noughts.NoughtsError, match=message):
        misuse(vector_env("tictactoe", 2, autoreset_mode="Disabled"))


@BOTH_KINDS
def test_each_game_is_rendered(opponent):
    env = vector_env("ultimate", 2, opponent, seat="x", render_mode="ansi")
    env.reset(seed=1)
    replies = env.step([40, 0])[0][:, 1].reshape(2, 81).argmax(axis=1)
    start = noughts.new_game("ultimate")
    positions = [start.play(40).play(replies[0]), start.play(0).play(replies[1])]
    assert env.render() == tuple(position.diagram() for position in positions)


@BOTH_KINDS
def test_gymnasiums_wrappers_see_whole_episodes(opponent):
    env = vector_env("ultimate", 4, opponent, opening_plies=50)
    env = wrappers.RecordEpisodeStatistics(env)
    env = wrappers.DictInfoToList(wrappers.TransformReward(env, lambda rewards: 2 * rewards))
    rng, episodes = np.random.default_rng(1), 0
    _, infos = env.reset(seed=1)
    for _ in range(30):
        masks = np.array([info["action_mask"] for info in infos])
        seen, rewards, ended, _, infos = env.step(random_actions(masks, rng))
        assert env.observation_space.contains(seen)
        for game, info in enumerate(infos):
            assert ("final_obs" in info) == ended[game]
            if ended[game]:
                assert env.single_observation_space.contains(info["final_obs"])
                assert 2 * info["episode"]["r"] == rewards[game]
                episodes += 1
    assert episodes >= 4


@BOTH_KINDS
def test_make_vec_suits_the_wrappers_that_need_resets_in_the_next_step(opponent):
    env = gymnasium.make_vec("noughts/ultimate-v0", 4, opponent=opponent, opening_plies=50)
    counted = wrappers.RecordEpisodeStatistics(env)
    env = wrappers.NormalizeObservation(wrappers.FlattenObservation(counted))
    env = wrappers.NormalizeReward(env)
    rng = np.random.default_rng(1)
    env.reset(seed=1)
    for _ in range(30):
        seen, *_ = env.step(random_actions(env.unwrapped.action_masks(), rng))
    assert seen.shape == (4, 243)
    assert counted.episode_count >= 4
    assert set(counted.return_queue) <= {-1, 0, 1}


def test_an_opponent_with_a_memory_plays_in_a_vector_too():
    """Its table opens in the corner, but in the games that it really played it took the centre."""
    centre = Turn(np.eye(9)[4].tolist(), [UNPLAYED] * 9)
    agent = replace(lowest_as_a_table(), caveat=MEMORY, played={(START, 0): centre})
    makers = [lambda: gymnasium_env("tictactoe", agent)] * 4
    expected = play(SyncVectorEnv(makers, autoreset_mode="SameStep"), 12)
    assert_same(play(vector_env("tictactoe", 4, agent), 12), expected)


def go_on(env, steps=4):
    return [env.step(env.action_masks().argmax(axis=-1)) for _ in range(steps)]


def assert_pickles_in_mid_game(env):
    env.reset(seed=1)
    go_on(env, 2)
    data = pickle.dumps(env)
    twin = pickle.loads(data)
    assert_same(go_on(twin), go_on(env))
    assert_same(twin.reset(), env.reset())
    env.close()
    twin.close()
    return data


class Model:
    def evaluate(self, observations, masks):
        return masks * 1.0, np.zeros(len(masks))


@pytest.mark.parametrize(
    "opponent",
    [
        "random",
        "mcts:simulations=200",
        "mcts:method=alpha_beta,simulations=200",
        lambda position: position.legal[-1],
        Model(),
    ],
)
def test_a_pickled_game_goes_on_as_the_original_does(opponent):
    if isinstance(opponent, Model):
        opponent = noughts.load_agent(opponent, "ultimate", simulations=20)
    data = assert_pickles_in_mid_game(gymnasium_env("ultimate", opponent))
    assert len(data) < 2 * 10**7
    assert_pickles_in_mid_game(vector_env("ultimate", 2, opponent))


def test_an_opponent_in_another_process_is_started_again(tmp_path, monkeypatch):
    (tmp_path / "last.py").write_text("def move(position):\n    return position.legal[-1]\n")
    (tmp_path / "bot.py").write_text(
        "while True:\n"
        "    input()\n"
        "    print(max(input() for _ in range(int(input()))), flush=True)\n"
    )
    monkeypatch.chdir(tmp_path)
    file = noughts.load_agent("last.py", "ultimate")
    stored = to_stored(file, files_of(file.host, file.host.path.parent, []), {})
    program = f"codingame:{sys.executable} -S {tmp_path / 'bot.py'}"
    for opponent in (file, from_stored(stored, "ultimate"), program):
        assert_pickles_in_mid_game(gymnasium_env("ultimate", opponent, "x", opening_plies=9))


def test_pickles_play_on_in_a_new_process():
    envs = [vector_env("ultimate", 2), gymnasium.make("noughts/ultimate-v0", opponent=SEARCH)]
    for env in envs:
        env.reset(seed=1)
    program = (
        "import pickle, sys; envs = pickle.load(sys.stdin.buffer); "
        "print([env.step(env.action_masks().argmax(axis=-1))[0].tolist() for env in envs])"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(envs))
    assert printed.decode().strip() == str([go_on(env, 1)[0][0].tolist() for env in envs])


def test_the_other_environments_are_pickled_and_copied():
    table = vector_env("tictactoe", 2, "perfect")
    assert_pickles_in_mid_game(table)
    assert_same(go_on(copy.deepcopy(table)), go_on(table))
    two = pettingzoo_env("ultimate")
    two.step(40)
    assert pickle.loads(pickle.dumps(two)).position == two.position
