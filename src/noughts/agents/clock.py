"""Time controls, and the time that an answer took."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Clock:
    """What a player has for one move, in seconds. With no bank, `left` equals `per_move`."""

    left: float
    per_move: float

    @classmethod
    def of(cls, milliseconds: float | None) -> "Clock | None":
        """Makes the clock for a fixed time a move, if one is given."""
        if not milliseconds:
            return None
        seconds = milliseconds / 1000
        return cls(left=seconds, per_move=seconds)

    def allowance(self, bank_share: float) -> float:
        """Gives the time to spend: what comes back after the move, and a share of the savings."""
        savings = max(self.left - self.per_move, 0)
        return min(self.left, self.per_move + bank_share * savings)


@dataclass(frozen=True)
class AnswerTime:
    """How long a player took over an answer, and how long a contest would have waited for it."""

    seconds: float
    allowed: float
    is_first: bool = False
    """Whether it includes the start of a program."""
    free: float = 0.0
    """The seconds for that start, which are not taken from the bank."""

    @property
    def charged(self) -> float:
        return max(self.seconds - self.free, 0)

    @property
    def is_late(self) -> bool:
        return self.seconds > self.allowed


@dataclass(frozen=True)
class TimeControl:
    """`per_move` seconds are added after each move, up to `bank`. No bank means a fixed time."""

    per_move: float
    bank: float = 0.0

    @property
    def full(self) -> float:
        """The most time that a player can have."""
        return self.bank or self.per_move

    @property
    def milliseconds(self) -> tuple[float, float]:
        """The time for a move and the bank, as a saved game has them."""
        return round(self.per_move * 1000, 3), round(self.bank * 1000, 3)

    def start(self) -> Clock:
        return Clock(self.full, self.per_move)

    def after(self, clock: Clock, used: float) -> Clock:
        """Gives the clock for the next move, after one that took `used` seconds."""
        left = max(clock.left - used, 0) + self.per_move
        return Clock(min(left, self.full), self.per_move)
