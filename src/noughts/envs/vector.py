"""Many games at once, as a Gymnasium `VectorEnv` whose step is one compiled call."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from noughts.agents.uniform import RandomAgent
from noughts.envs import spaces
from noughts.envs.single import OnePlayer
from noughts.envs.spaces import ILLEGAL, Setup
from noughts.games.state import DRAW, ONGOING, GameState, Moves, list_moves, play, value_for
from noughts.games.tree import Flags, Floats, Ints
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.rng import Rng, below, new_rng, uniform
from noughts.kernels.structs import Structs, allocate
from noughts.support.errors import NoughtsError

MAX_GAMES = 1_000_000
# The learner's seat is 0 for X, 1 for O, or one of these: drawn for each game, or self-play.
EITHER_SEAT = 2
BOTH_SEATS = 3
# These are the planes of an observation.
OWN, THEIRS, LEGAL = range(3)


def many_games(setup: Setup, count: int) -> Any:
    if not isinstance(count, int | np.integer) or not 1 <= count <= MAX_GAMES:
        raise NoughtsError(f"count: should be from 1 to {MAX_GAMES:,}, but is {count!r}.")
    if setup.game.solved or isinstance(setup.opponent, RandomAgent | None):
        return CompiledGames(setup, int(count))
    return GamesInTurn([lambda: OnePlayer(setup)] * count, autoreset_mode=AutoresetMode.SAME_STEP)


class GamesInTurn(SyncVectorEnv):
    """Steps the games one by one, for an opponent that must be asked from Python."""

    def action_masks(self) -> Flags:
        return np.array(self.call("action_masks"))


class Rules(NamedTuple):
    start: Structs[GameState]
    actions: Moves
    """The action of each of the kernels' moves."""
    moves: Moves
    """The kernels' move for each action."""
    children: Ints
    """A solved game's tree. It has no rows in any other game, whose opponent plays at random."""
    opponent: Floats
    """(decisions, actions): cumulative move probabilities."""
    seat: int
    opening_plies: int


class Games(NamedTuple):
    states: Structs[GameState]
    rows: Ints
    """Each game's position in the tree."""
    seats: Moves
    planes: NDArray[np.uint8]
    """(games, 3, actions): the learner's observations, kept up to date move by move."""
    legal: Moves
    """Room for a list of moves."""


class Outcome(NamedTuple):
    rewards: Floats
    ended: Flags
    illegal: Flags
    last_planes: NDArray[np.uint8]


class CompiledGames(VectorEnv[Any, Any, Any]):
    def __init__(self, setup: Setup, count: int) -> None:
        game = setup.game
        opponent = setup.opponent
        squares = len(game.moves)
        self._on_illegal = setup.illegal
        self.num_envs = count
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}
        self.single_observation_space = spaces.observation_space(game)
        self.single_action_space = Discrete(squares)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self._shape = count, 3, game.side, game.side

        actions = np.array([game.actions[move] for move in game.state_class.moves], np.uint8)
        children = np.zeros((0, squares), np.int64)
        probabilities = np.zeros((0, squares))
        if game.solved and opponent:
            children = game.tree.children
            probabilities = opponent.table().complete()
        seat = ("x", "o", "random").index(setup.seat) if opponent else BOTH_SEATS
        self._rules = Rules(
            start=game.start.state,
            actions=actions,
            moves=actions.argsort().astype(np.uint8),
            children=children,
            opponent=probabilities.cumsum(axis=1),
            seat=seat,
            opening_plies=int(setup.opening_plies),
        )
        self._games = Games(
            allocate(game.state_class, count),
            rows=np.zeros(count, np.int64),
            seats=np.zeros(count, np.uint8),
            planes=np.zeros((count, 3, squares), np.uint8),
            legal=np.zeros(squares, np.uint8),
        )
        self._reset = kernel(_reset, game.state_class)
        self._step = kernel(_step, game.state_class)
        self._rng: Rng | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._rng = new_rng(int(self.np_random.integers(2**63)))
        self._reset(self._rules, self._games, self._rng)
        return self._seen(self._games.planes), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        if self._rng is None:
            raise NoughtsError("No game is going on. Call `reset()`.")
        count = self.num_envs
        planes = self._games.planes
        if hasattr(actions, "cpu"):
            # A torch tensor may be on a GPU.
            actions = actions.cpu()
        actions = self._checked(np.asarray(actions))
        allowed = planes[np.arange(count), LEGAL, actions]
        if not allowed.all():
            first = allowed.argmin()
            spaces.report_illegal(
                f"{actions[first]} is not legal in game {first}", self._on_illegal
            )
        outcome = Outcome(
            rewards=np.zeros(count),
            ended=np.zeros(count, np.bool_),
            illegal=allowed == 0,
            last_planes=np.zeros_like(planes),
        )
        self._step(self._rules, self._games, self._rng, actions, outcome)
        # In Gymnasium, the key with an underscore says which games have a value for its namesake.
        infos: dict[str, Any] = {
            "final_obs": outcome.last_planes.reshape(self._shape),
            "_final_obs": outcome.ended,
            "final_info": {ILLEGAL: outcome.illegal, f"_{ILLEGAL}": outcome.ended},
            "_final_info": outcome.ended,
            ILLEGAL: outcome.illegal,
            f"_{ILLEGAL}": outcome.illegal,
        }
        truncated = np.zeros(count, np.bool_)
        return self._seen(planes), outcome.rewards, outcome.ended, truncated, infos

    def action_masks(self) -> Flags:
        return self._games.planes[:, LEGAL].astype(np.bool_)

    @property
    def states(self) -> Structs[GameState]:
        """The state of each game, for a search to start from."""
        return self._games.states

    def _seen(self, planes: NDArray[np.uint8]) -> NDArray[np.float32]:
        return planes.astype(np.float32).reshape(self._shape)

    def _checked(self, actions: NDArray[Any]) -> Ints:
        """Refuses actions that are out of range, since the kernel checks no bounds."""
        squares = len(self._rules.moves)
        is_whole = actions.size == self.num_envs and actions.dtype.kind in "iu"
        if not (is_whole and actions.min() >= 0 and actions.max() < squares):
            raise NoughtsError(
                f"Give {self.num_envs} actions, each a whole number from 0 to {squares - 1}."
            )
        return actions.astype(np.int64).ravel()


def _reset(rules: Rules, games: Games, rng: Rng) -> None:
    for game in range(len(games.seats)):
        _begin(rules, games, game, rng)


def _step(rules: Rules, games: Games, rng: Rng, actions: Ints, outcome: Outcome) -> None:
    for game in range(len(actions)):
        state, planes = games.states[game], games.planes[game]
        if not outcome.illegal[game]:
            _play(rules, games, game, actions[game], OWN)
            if state.result == ONGOING and rules.seat == BOTH_SEATS:
                _change_sides(games, game)
            elif state.result == ONGOING:
                _reply(rules, games, game, rng)
            _mark_legal(rules, games, game)
        if outcome.illegal[game] or state.result != ONGOING:
            outcome.rewards[game] = (
                -1 if outcome.illegal[game] else value_for(state, games.seats[game])
            )
            outcome.ended[game] = True
            for plane in range(3):
                for action in range(planes.shape[1]):
                    outcome.last_planes[game, plane, action] = planes[plane, action]
            _begin(rules, games, game, rng)


@inline
def _begin(rules: Rules, games: Games, game: int, rng: Rng) -> None:
    """Starts a new game. An opening that ends the game is drawn again."""
    games.states[game].result = DRAW
    while games.states[game].result != ONGOING:
        _open(rules, games, game, rng)
    _mark_legal(rules, games, game)


@inline
def _open(rules: Rules, games: Games, game: int, rng: Rng) -> None:
    """Clears the board, picks the learner's seat, and plays on to the learner's first turn."""
    state = games.states[game]
    plies = below(rng, rules.opening_plies + 1)
    games.states[game] = rules.start[0]
    games.rows[game] = 0
    seat = below(rng, 2) if rules.seat == EITHER_SEAT else rules.seat
    games.seats[game] = plies % 2 if seat == BOTH_SEATS else seat
    for action in range(len(rules.moves)):
        games.planes[game, OWN, action] = games.planes[game, THEIRS, action] = 0
    for ply in range(plies):
        if state.result == ONGOING:
            plane = OWN if ply % 2 == games.seats[game] else THEIRS
            _play(rules, games, game, _random_action(rules, games, game, rng), plane)
    if state.result == ONGOING and state.mover != games.seats[game]:
        _reply(rules, games, game, rng)


@inline
def _play(rules: Rules, games: Games, game: int, action: int, plane: int) -> None:
    play(games.states[game], rules.moves[action])
    games.planes[game, plane, action] = 1
    if len(rules.children):
        games.rows[game] = rules.children[games.rows[game], action]


@inline
def _reply(rules: Rules, games: Games, game: int, rng: Rng) -> None:
    """Plays the opponent's move, drawn from its table if it has one, or else at random."""
    action = 0
    if len(rules.opponent):
        chances = rules.opponent[games.rows[game]]
        drawn = uniform(rng) * chances[-1]
        while chances[action] <= drawn:
            action += 1
    else:
        action += _random_action(rules, games, game, rng)
    _play(rules, games, game, action, THEIRS)


@inline
def _random_action(rules: Rules, games: Games, game: int, rng: Rng) -> int:
    count = list_moves(games.states[game], games.legal)
    return int(rules.actions[games.legal[below(rng, count)]])


@inline
def _change_sides(games: Games, game: int) -> None:
    games.seats[game] ^= 1
    own, theirs = games.planes[game, OWN], games.planes[game, THEIRS]
    for action in range(len(own)):
        own[action], theirs[action] = theirs[action], own[action]


@inline
def _mark_legal(rules: Rules, games: Games, game: int) -> None:
    legal = games.planes[game, LEGAL]
    for action in range(len(legal)):
        legal[action] = 0
    for index in range(list_moves(games.states[game], games.legal)):
        legal[rules.actions[games.legal[index]]] = 1
