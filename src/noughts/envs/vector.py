"""Many games at once, as a Gymnasium `VectorEnv`.

All that Gymnasium asks of one is written here once: seeds, resets and infos. Only the moves are
left to the `Games` inside it, so it behaves the same whether those are compiled or not.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from noughts.agents.table import MEMORY
from noughts.agents.uniform import RandomAgent
from noughts.envs import spaces
from noughts.envs.compiled import CompiledGames
from noughts.envs.games import Bytes, Games, GamesInTurn, Planes
from noughts.envs.spaces import ILLEGAL, PickledWhole, Setup
from noughts.games.tree import Flags, Floats, Ints
from noughts.kernels.compiling import kernel
from noughts.support.errors import NoughtsError, suggest

MAX_GAMES = 1_000_000

Infos = dict[str, Any]


def many_games(
    setup: Setup,
    count: int,
    autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
    render_mode: str | None = None,
) -> "ManyGames":
    if not isinstance(count, int | np.integer) or not 1 <= count <= MAX_GAMES:
        raise NoughtsError(f"count: should be from 1 to {MAX_GAMES:,}, but is {count!r}.")
    modes = [mode.value for mode in AutoresetMode]
    if autoreset_mode not in [*AutoresetMode, *modes]:
        advice = suggest(str(autoreset_mode), modes)
        raise NoughtsError(f"autoreset_mode: {autoreset_mode!r} is not a choice. {advice}")
    games = _fastest_games(setup, int(count))
    return ManyGames(setup, games, AutoresetMode(autoreset_mode), render_mode)


def _fastest_games(setup: Setup, count: int) -> Games:
    if setup.opponent is None or isinstance(setup.opponent, RandomAgent):
        return CompiledGames(setup, count, None)
    if setup.game.solved:
        table = setup.opponent.table()
        if table.caveat != MEMORY:
            return CompiledGames(setup, count, table.complete())
        # Its table also holds its games, so a copy of that has a memory for each game.
        return GamesInTurn(replace(setup, opponent=table), count)
    return GamesInTurn(setup, count)


class ManyGames(PickledWhole, VectorEnv[Any, Any, Any]):
    def __init__(
        self, setup: Setup, games: Games, autoreset_mode: AutoresetMode, render_mode: str | None
    ) -> None:
        self.games = games
        self.num_envs = len(games.masks)
        self.metadata = {"autoreset_mode": autoreset_mode, **spaces.RENDERING}
        self.render_mode = render_mode
        self.single_observation_space = spaces.observation_space(setup.game)
        self.single_action_space = Discrete(len(setup.game.moves))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._game = setup.game
        self._on_illegal = setup.illegal
        self._autoreset_mode = autoreset_mode
        self._every_game = np.ones(self.num_envs, np.bool_)
        self._has_begun = False
        # These are the games that have ended, and have not started again.
        self._over = np.zeros(self.num_envs, np.bool_)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Planes, Infos]:
        """Starts every game, or those of `options["reset_mask"]`. Seed n means n, n + 1, ..."""
        chosen = self._to_reset((options or {}).get("reset_mask"))
        seeds = self._seed_for_each(seed)
        super().reset(seed=seeds[0])
        for game, its_seed in enumerate(seeds):
            if chosen[game] and its_seed is not None:
                self.games.seed(game, its_seed)
        seen = self._room_for_observations()
        self.games.begin(chosen, seen)
        self.games.observe(~chosen, seen)
        self._has_begun = True
        self._over &= ~chosen
        masks = self.games.masks.view(np.int8) * chosen[:, np.newaxis]
        return self._as_grids(seen), _infos(masks, np.zeros_like(chosen), chosen)

    def step(self, actions: Any) -> tuple[Planes, Floats, Flags, Flags, Infos]:
        self._require_games_going_on()
        actions, moving, illegal = self._checked(actions)
        seen = self._room_for_observations()
        rewards, ended = self.games.play(moving, actions, seen)
        if np.count_nonzero(illegal):
            rewards[illegal] = -1
            ended |= illegal
            self.games.masks[illegal] = 0
            self.games.observe(illegal, seen)

        if self._autoreset_mode == AutoresetMode.SAME_STEP:
            last_infos = self._last_infos(ended, illegal, seen)
            self.games.begin(ended, seen)
        else:
            last_infos = {}
            self.games.begin(self._over, seen)
            self._over = ended.copy()

        masks = self.games.masks.view(np.int8).copy()
        infos = last_infos | _infos(masks, illegal, self._every_game)
        truncated = np.zeros(self.num_envs, np.bool_)
        return self._as_grids(seen), rewards, ended, truncated, infos

    def action_masks(self) -> Flags:
        return self.games.masks.view(np.bool_).copy()

    def render(self) -> Any:
        games = range(self.num_envs)
        if self.render_mode is None:
            return (None,) * self.num_envs
        return tuple(self.games.position(game).diagram() for game in games)

    def close_extras(self, **kwargs: Any) -> None:
        self.games.close()

    def _room_for_observations(self) -> Planes:
        """Each step gets new room, since the caller may keep what it is given."""
        return np.empty((self.num_envs, 3, len(self._game.moves)), np.float32)

    def _as_grids(self, seen: Planes) -> Planes:
        return seen.reshape(-1, 3, self._game.side, self._game.side)

    def _last_infos(self, ended: Flags, illegal: Flags, seen: Planes) -> Infos:
        """What the games that have ended would show, if they did not start again at once."""
        (rows,) = ended.nonzero()
        if len(rows) == 0:
            return {}
        # Gymnasium wants an array of objects, with None for each game that goes on.
        last_seen = np.empty(self.num_envs, object)
        last_seen[rows] = np.fromiter(self._as_grids(seen.take(rows, axis=0)), object, len(rows))
        no_moves = np.zeros(self.games.masks.shape, np.int8)
        return {
            "final_obs": last_seen,
            "_final_obs": ended.copy(),
            "final_info": _infos(no_moves, illegal.copy(), ended),
            "_final_info": ended.copy(),
        }

    def _to_reset(self, mask: Any) -> Flags:
        if mask is None:
            return self._every_game
        chosen = np.array(mask)
        if chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,):
            raise NoughtsError(f"reset_mask: give {self.num_envs} booleans, one for each game.")
        if not (self._has_begun or chosen.all()):
            raise NoughtsError("reset_mask: the first `reset()` must start every game.")
        return chosen

    def _seed_for_each(self, seed: Any) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if _is_a_seed(seed):
            return [int(seed) + game for game in range(self.num_envs)]
        is_a_list = np.ndim(seed) == 1 and len(seed) == self.num_envs
        if not (is_a_list and all(one is None or _is_a_seed(one) for one in seed)):
            raise NoughtsError(
                f"seed: give a whole number that is not negative, or a list of {self.num_envs}."
            )
        return [None if one is None else int(one) for one in seed]

    def _require_games_going_on(self) -> None:
        if not self._has_begun:
            raise NoughtsError("No game is going on. Call `reset()`.")
        if self._autoreset_mode == AutoresetMode.DISABLED and self._over.any():
            raise NoughtsError(
                f"Game {self._over.argmax()} is over. Start those that have ended with "
                '`reset(options={"reset_mask": terminated})`.'
            )

    def _checked(self, actions: Any) -> tuple[Ints, Flags, Flags]:
        """Returns the actions, the games that can play theirs, and those where it is illegal."""
        if hasattr(actions, "cpu"):
            # A torch tensor may be on a GPU.
            actions = actions.cpu()
        given = np.asarray(actions)
        if given.size != self.num_envs or given.dtype.kind not in "iu":
            raise self._wrong_actions()
        numbers = given.astype(np.int64).ravel()
        moving = np.zeros(self.num_envs, np.bool_)
        illegal = np.zeros(self.num_envs, np.bool_)
        if not _sort_actions(numbers, self.games.masks, self._over, moving, illegal):
            raise self._wrong_actions()
        if np.count_nonzero(illegal):
            first = illegal.argmax()
            what = f"{numbers[first]} is not legal in game {first}"
            spaces.report_illegal(what, self._on_illegal)
        return numbers, moving, illegal

    def _wrong_actions(self) -> NoughtsError:
        last = len(self._game.moves) - 1
        return NoughtsError(f"Give {self.num_envs} actions, each a whole number from 0 to {last}.")


@kernel
def _sort_actions(actions: Ints, masks: Bytes, over: Flags, moving: Flags, illegal: Flags) -> bool:
    """Flags each action as legal or illegal, and says whether all of them are squares at all."""
    for game in range(len(actions)):
        # A game that is over ignores its action.
        if not over[game]:
            if not 0 <= actions[game] < masks.shape[1]:
                return False
            moving[game] = masks[game, actions[game]] == 1
            illegal[game] = not moving[game]
    return True


def _is_a_seed(value: Any) -> bool:
    return isinstance(value, int | np.integer) and bool(value >= 0)


def _infos(masks: NDArray[np.int8], illegal: Flags, chosen: Flags) -> Infos:
    """In Gymnasium, the key with an underscore says which games have a value for its namesake."""
    return {
        "action_mask": masks,
        "_action_mask": chosen.copy(),
        ILLEGAL: illegal,
        f"_{ILLEGAL}": chosen.copy(),
    }
