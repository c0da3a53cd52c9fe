"""Two learners, as a PettingZoo AEC environment."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from pettingzoo import AECEnv

from noughts.envs import spaces
from noughts.envs.spaces import ILLEGAL, OnIllegal
from noughts.games.catalog import get_game
from noughts.games.game import SEATS
from noughts.games.registry import GameName

PLAYERS = ["player_0", "player_1"]
"""X and O."""


class TwoPlayers(AECEnv):  # type: ignore[misc]
    def __init__(self, game: GameName, illegal: OnIllegal, render_mode: str | None) -> None:
        super().__init__()
        spaces.require("illegal", illegal, OnIllegal)
        self._game = get_game(game)
        self._on_illegal = illegal
        self.render_mode = render_mode
        self.metadata = {
            "name": f"noughts_{game}_v0",
            "render_modes": ["ansi"],
            "is_parallelizable": False,
        }
        self.possible_agents = list(PLAYERS)
        actions = len(self._game.moves)
        self.action_spaces = {player: Discrete(actions) for player in PLAYERS}
        self.observation_spaces = {
            player: Dict(
                observation=spaces.observation_space(self._game),
                action_mask=Box(0, 1, (actions,), np.int8),
            )
            for player in PLAYERS
        }
        self.reset()

    def observation_space(self, agent: str) -> Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.position = self._game.start
        self.agents = list(PLAYERS)
        self.agent_selection = PLAYERS[0]
        self.rewards = dict.fromkeys(PLAYERS, 0.0)
        self._cumulative_rewards = dict.fromkeys(PLAYERS, 0.0)
        self.terminations = dict.fromkeys(PLAYERS, False)
        self.truncations = dict.fromkeys(PLAYERS, False)
        self.infos: dict[str, dict[str, Any]] = {player: {} for player in PLAYERS}

    def observe(self, agent: str) -> dict[str, Any]:
        planes = spaces.observation(self.position, SEATS[PLAYERS.index(agent)])
        return {"observation": planes, "action_mask": planes[2].ravel().astype(np.int8)}

    def step(self, action: Any) -> None:
        mover = self.agent_selection
        if self.terminations[mover]:
            self._was_dead_step(action)
            return
        move = spaces.move_of(action, self._game)
        is_legal = move in self.position.legal
        if is_legal:
            self.position = self.position.play(move)
            self.rewards = {
                one: spaces.reward(self.position, seat)
                for one, seat in zip(PLAYERS, SEATS, strict=True)
            }
        else:
            spaces.report_illegal(
                f"{action} is not legal on {self.position.board}", self._on_illegal
            )
            self.rewards = {player: -1.0 if player == mover else 1.0 for player in PLAYERS}
            self.infos[mover] = {ILLEGAL: True}
        self.terminations = dict.fromkeys(PLAYERS, not is_legal or self.position.result is not None)
        self._accumulate_rewards()
        self.agent_selection = PLAYERS[1 - PLAYERS.index(mover)]

    def render(self) -> str | None:
        return self.position.diagram() if self.render_mode else None

    def close(self) -> None:
        pass
