"""Time controls."""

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
class TimeControl:
    """`per_move` seconds are added after each move, up to `bank`. No bank means a fixed time."""

    per_move: float
    bank: float = 0.0

    @property
    def full(self) -> float:
        """The most time that a player can have."""
        return self.bank or self.per_move

    def start(self) -> Clock:
        return Clock(self.full, self.per_move)

    def after(self, clock: Clock, used: float) -> Clock:
        """Gives the clock for the next move, after one that took `used` seconds."""
        left = max(clock.left - used, 0) + self.per_move
        return Clock(min(left, self.full), self.per_move)
