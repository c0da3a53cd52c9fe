"""Time controls."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Clock:
    """What a player has for one move, in seconds. With no bank, `left` equals `per_move`."""

    left: float
    per_move: float

    @classmethod
    def of(cls, milliseconds: float | None) -> "Clock | None":
        return cls(milliseconds / 1000, milliseconds / 1000) if milliseconds else None

    def allowance(self, bank_share: float) -> float:
        """The time to spend: what comes back after the move, and a share of the savings."""
        return min(self.left, self.per_move + bank_share * max(self.left - self.per_move, 0))


@dataclass(frozen=True)
class TimeControl:
    """`per_move` seconds are added after each move, up to `bank`. No bank means a fixed time."""

    per_move: float
    bank: float = 0.0

    @property
    def full(self) -> float:
        return self.bank or self.per_move

    def start(self) -> Clock:
        return Clock(self.full, self.per_move)

    def after(self, clock: Clock, used: float) -> Clock:
        return Clock(min(max(clock.left - used, 0) + self.per_move, self.full), self.per_move)
