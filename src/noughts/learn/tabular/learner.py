"""What the methods that fill a table share."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from noughts.games.tree import Floats
from noughts.learn.learner import Context, Learner, Opponent

Reward = Annotated[float, Field(ge=-1e9, le=1e9)]


class Tabular(Learner):
    thread_safe: ClassVar[bool] = True

    game: Literal["tictactoe"] = "tictactoe"
    opponent: Opponent
    """Whom to prepare for: any agent, such as `models/random`, or `models/self`."""
    discount: float = Field(default=0.9, gt=0, le=1)
    """Gamma: what a reward is worth one turn earlier."""
    draw_reward: Reward = 0.0
    """The reward for a draw."""


def opponents_moves(context: Context) -> Floats | None:
    """Returns the opponent's move probabilities, or None in self-play."""
    opponent = context.inputs["opponent"]
    return None if opponent is None else opponent.table().complete()
