from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from noughts.agents.searching import SearchAgent
from noughts.games.catalog import get_game, new_game
from noughts.guests.opening import load_agent
from noughts.learn.selfplay.model import ValueModel
from noughts.learn.selfplay.pruning import pruned
from noughts.learn.selfplay.sparse_inputs import batch_of, summed_rows
from noughts.search.nnue.evaluator import Nnue
from noughts.search.nnue.features import FIRST_KEY, part_inputs
from noughts.search.nnue.shape import SECOND_UNITS, Shape
from noughts.search.tree import UNPROVEN
from noughts.support.errors import NoughtsError
from support import builtin, random_game, root_children, turned

GAME = "ultimate-count"
POSITIONS = [p for seed in range(6) for p in random_game(GAME, seed)[1][:-1]]
STATES = np.concatenate([position.state for position in POSITIONS])
LINES = [{0, 1, 2}, {3, 4, 5}, {6, 7, 8}, {0, 3, 6}, {1, 4, 7}, {2, 5, 8}, {0, 4, 8}, {2, 4, 6}]


def batch(position, symmetry=0):
    return batch_of(position.state, np.array([symmetry]))


def dense(batch):
    parts = zip(part_inputs(), batch.keys.T, FIRST_KEY, strict=True)
    return np.hstack([inputs[keys - first] for inputs, keys, first in parts])


def has_line(cells):
    return any(line <= cells for line in LINES)


def on(chosen, size=9):
    return [index in chosen for index in range(size)]


class PlainBoard:
    """Pairs are (the mover's, the opponent's)."""

    def __init__(self, marks, mover):
        self.held = [{c for c in range(9) if marks[c] == mark} for mark in (mover, 3 - mover)]
        self.won = [has_line(cells) for cells in self.held]
        self.free = set() if any(self.won) else set(range(9)) - self.held[0] - self.held[1]
        self.takes = [{c for c in self.free if has_line(cells | {c})} for cells in self.held]
        self.on_lines = [
            [-1 if line & other else len(line & own) for line in LINES]
            for own, other in (self.held, self.held[::-1])
        ]
        self.distance = [2 - max(marks) for marks in self.on_lines]

    def inputs(self):
        if not self.free:
            return [False] * 36 + [*self.won, not any(self.won)] + [False] * 32
        cells = [bit for chosen in (*self.held, *self.takes) for bit in on(chosen)]
        begun = [marks == 1 for side in self.on_lines for marks in side]
        return cells + [False] * 3 + begun + on({4 * self.distance[0] + self.distance[1]}, 16)


def plain_inputs(position):
    boards = [PlainBoard(marks, 1 + position.ply % 2) for marks in position.marks.reshape(9, 9)]
    unfinished = {b for b in range(9) if boards[b].free}
    won = [{b for b in range(9) if boards[b].won[side]} for side in range(2)]
    goals = [{b for b in unfinished if has_line(held | {b})} for held in won]
    mine, yours = ({b for b in range(9) if boards[b].takes[side]} for side in range(2))
    forced = {position.forced} & unfinished
    inputs = [bit for board in boards for bit in board.inputs()] + on(goals[0]) + on(goals[1])
    inputs += on(forced) + on(forced & mine)
    inputs += [not forced, bool(goals[0] & mine & (forced or unfinished)), bool(goals[1] & yours)]
    if not forced:
        return inputs + [False] * 9 * 23
    board, safe = boards[position.forced], unfinished - yours
    exits = [min(len(board.free & to), 3) for to in (unfinished, safe, unfinished - mine)]
    for fact in (*board.distance, *exits):
        inputs += on({4 * position.forced + fact}, 36)
    takes = board.takes[0] - forced
    return inputs + on({3 * position.forced + bool(takes & unfinished) + bool(takes & safe)}, 27)


def test_the_inputs_are_those_of_a_plain_reading_of_the_board():
    for position in POSITIONS:
        assert dense(batch(position))[0].tolist() == plain_inputs(position)


@pytest.mark.parametrize("symmetry", range(8))
def test_turning_the_inputs_is_turning_the_board(symmetry):
    images = batch_of(STATES, np.full(len(STATES), symmetry))
    states = np.concatenate([turned(position, symmetry).state for position in POSITIONS])
    expected = batch_of(states, np.zeros(len(STATES), dtype=np.int64))
    assert np.array_equal(dense(images), dense(expected))
    assert np.array_equal(images.forced, expected.forced)


def test_the_sparse_sum_and_its_gradient_are_the_dense_ones():
    positions = batch_of(STATES, np.zeros(len(STATES), dtype=np.int64))
    torch.manual_seed(1)
    rows = torch.randn(885, 5, requires_grad=True)
    sums = summed_rows(rows, positions.keys), torch.tensor(dense(positions)).float() @ rows
    gradients = [torch.autograd.grad(one.sin().sum(), rows)[0] for one in sums]
    assert torch.allclose(*sums, atol=1e-4)
    assert torch.allclose(*gradients, atol=1e-3)


def estimates(agent, position):
    children = root_children(agent, position).items()
    return {move: child.estimate for move, child in children if child.proof == UNPROVEN}


def value_agent(game, net, **settings):
    config = builtin("champion", game, **{"contempt": 0} | settings).config
    return SearchAgent(config, net, game=game)


def value_net(net):
    return Nnue(guide="value").prepare(get_game(GAME), net)


@pytest.mark.parametrize(("hidden", "encoder"), [(1, False), (40, False), (40, True), (256, False)])
@pytest.mark.parametrize("contempt", [0, 0.5])
def test_the_compiled_net_agrees_with_torch(hidden, encoder, contempt):
    torch.manual_seed(1)
    model = ValueModel(hidden, encoder=encoder)
    for weights in model.parameters():
        torch.nn.init.normal_(weights, std=0.1)  # so that every input counts, and some sums clip
    model.second.data /= 4
    net = model.integers()
    model, agent = ValueModel.of(net), value_agent(GAME, net, second_look=1000, contempt=contempt)
    for position in POSITIONS[::3]:
        for move, estimate in estimates(agent, position).items():
            after = model(batch(position.play(move)))
            wanted = -after.values - contempt * after.draws
            # The second layer's sums are rounded down to 255ths, and the encoder's to 128ths.
            assert estimate == pytest.approx(wanted.item(), abs=0.02 if encoder else 0.012)


def test_a_new_encoder_changes_no_value_and_a_trained_one_is_kept():
    plain = builtin("champion_v1", GAME).net
    model = ValueModel.of(plain, add_encoder=True)
    assert model.encoder.first.any()
    assert np.array_equal(value_net(model.integers()).table, value_net(plain).table)

    torch.nn.init.normal_(model.encoder.boards, std=0.1)
    trained = model.integers()
    assert not np.array_equal(value_net(trained).table, value_net(plain).table)
    for add_encoder in (False, True):
        again = ValueModel.of(trained, add_encoder=add_encoder).integers()
        np.testing.assert_equal(again.arrays, trained.arrays)


def test_only_the_moves_near_the_best_get_a_second_look():
    net, looked = builtin("champion", GAME).net, dict.fromkeys([0, 0.1, 1000], 0)
    for position in POSITIONS[:40]:
        found = {
            margin: estimates(value_agent(GAME, net, second_look=margin), position)
            for margin in looked
        }
        for margin, values in found.items():
            looked[margin] += sum(values[move] == found[1000][move] for move in values)
        assert any(found[0][move] == value for move, value in found[1000].items())
    assert looked[0] < looked[0.1] < looked[1000] / 2


def test_a_move_that_gives_a_free_move_gets_less_of_the_prior():
    net, giving = builtin("champion", GAME).net, 0
    for position in POSITIONS[20:45]:
        plain, wary = (
            root_children(value_agent(GAME, net, free_move_penalty=penalty), position)
            for penalty in (0, 1)
        )
        frees = {move: position.play(move).board.endswith(":any") for move in plain}
        shares = [wary[move].prior / plain[move].prior * np.e ** frees[move] for move in plain]
        assert shares == pytest.approx(shares[:1] * len(shares), rel=0.02)
        giving += len(set(frees.values())) == 2
    assert giving > 3


def test_the_priors_add_up_to_the_best_moves_volatility():
    agent = builtin("champion", GAME, volatility=0.5, second_look=0, contempt=0)
    model, found = ValueModel.of(agent.net), []
    for position in POSITIONS[:40]:
        children = root_children(agent, position)
        best = max(children, key=lambda move: children[move].estimate)
        found.append(model(batch(position.play(best))).volatilities.item())
        total = sum(child.prior for child in children.values())
        assert total == pytest.approx((1 + found[-1]) / 2, rel=0.03)
    assert np.mean(found[-5:]) > 2 * np.mean(found[:5]), "an opening is calmer than a middle game"


def test_the_first_champion_keeps_its_values():
    position = new_game(GAME, moves="01 03 02 06 00 44 43 31")
    known = {
        "04": 0.17605,
        "05": 0.17363,
        "13": 0.23348,
        "14": 0.01498,
        "15": 0.16657,
        "23": 0.19404,
        "24": 0.15524,
        "25": 0.17383,
    }
    assert estimates(builtin("champion_v1", GAME), position) == pytest.approx(known, abs=1e-5)


def test_inputs_and_an_output_that_a_net_lacks_count_as_zero():
    net = builtin("champion_v1", GAME).net
    older = Shape(hidden=256, inputs=[39] * 9 + [9, 9, 21, 0])
    parts = zip(
        Shape(**net.shape).rows_by_part(net.arrays["value_rows"]), older.inputs, strict=True
    )
    rows = np.concatenate([part[:count] for part, count in parts])
    net = replace(net, shape=older.model_dump(), arrays=net.arrays | {"value_rows": rows})
    agent, model = value_agent(GAME, net), ValueModel.of(net)
    for position in POSITIONS[:20]:
        assert estimates(value_agent(GAME, model.integers()), position) == estimates(
            agent, position
        )
        assert model(batch(position)).volatilities.item() == 1


def test_pruning_keeps_more_of_a_net_than_cutting_does():
    model = ValueModel.of(builtin("champion_v1", GAME).net)
    states = np.concatenate(
        [p.state for seed in range(60) for p in random_game(GAME, seed)[1][:-1]]
    )
    sample, others = (batch_of(states, np.full(len(states), turn)) for turn in (0, 3))
    wanted, smaller = model(others)[0], pruned(model, 128, sample)
    model.heads.data[..., 128:-SECOND_UNITS] = 0
    kept, cut = ((one(others)[0] - wanted).square().mean() for one in (smaller, model))
    assert smaller.integers().arrays["value_rows"].shape == (885, 128)
    assert kept < cut / 3


def test_pruning_keeps_the_encoders_share_of_each_unit():
    torch.manual_seed(1)
    model, positions = ValueModel(8, encoder=True), batch_of(STATES, np.zeros(len(STATES), int))
    torch.nn.init.normal_(model.encoder.boards, std=0.1)
    before, after = model.units(positions), pruned(model, 5, positions).units(positions)
    for unit in after.T:
        assert any(torch.allclose(unit, other, atol=1e-5) for other in before.T)


@pytest.mark.parametrize("game", ["ultimate", "ultimate-count"])
def test_no_position_can_overflow_the_champions_sums(game):
    by_part = np.split(value_net(builtin("champion", game).net).table, FIRST_KEY[1:])
    furthest = sum(np.abs(rows).max(axis=0).astype(int) for rows in by_part)
    bias = builtin("champion", game).net.arrays["value_bias"][:-SECOND_UNITS]
    assert (furthest + np.abs(bias)).max() < 2**15


def test_threads_share_one_table():
    torch.manual_seed(2)
    with ThreadPoolExecutor(4) as threads:
        nets = list(threads.map(value_net, [ValueModel(64).integers()] * 4))
    assert all(net.table is nets[0].table for net in nets)


@pytest.mark.parametrize("name", Shape(hidden=8, second_layer=True, encoder=True).layout())
@pytest.mark.parametrize("spoil", [np.float64, lambda array: array[:-1], lambda array: array[None]])
def test_a_stored_net_of_the_wrong_type_or_shape_is_refused(tmp_path, name, spoil):
    stored = value_agent(GAME, ValueModel(8, encoder=True).integers()).stored()
    stored.arrays[name] = spoil(stored.arrays[name])
    stored.save(tmp_path / "model.npz")
    with pytest.raises(NoughtsError, match=f"is damaged: its array '{name}"):
        load_agent(tmp_path, GAME)


@pytest.mark.parametrize(
    ("net", "message"),
    [
        (None, "needs a value net"),
        ({"kind": "value", "shape": {"hidden": 9}}, "its array 'value_rows'"),
        ({"kind": "value", "shape": {"hidden": 8, "inputs": [885] + [0] * 12}}, "does not know"),
        ({"kind": "value", "shape": {"hidden": 8, "inputs": [71]}}, "shape.inputs"),
    ],
)
def test_a_stored_agent_whose_header_does_not_fit_its_net_is_refused(tmp_path, net, message):
    stored = value_agent(GAME, ValueModel(8).integers()).stored()
    stored.details["net"] = net
    stored.save(tmp_path / "model.npz")
    with pytest.raises(NoughtsError, match=message):
        load_agent(tmp_path, GAME)


def test_integer_weights_lose_little():
    floats = ValueModel.of(builtin("champion", GAME).net)
    floats.set_floats({name: 0.93 * part for name, part in floats.floats().items()})
    positions = batch_of(STATES, np.zeros(len(STATES), dtype=np.int64))
    exact, rounded = (one(positions).values for one in (floats, ValueModel.of(floats.integers())))
    assert 0 < (exact - rounded).abs().mean() < 0.05 * exact.std()
