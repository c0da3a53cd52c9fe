"""Plays an agent against every line that an opponent can choose, each game on a fresh copy.

Games share their beginnings, so each turn is asked once and not once for each game. Two games that
reach one position with the agent's memory in the same state share their endings too.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from noughts.agents.played import START, UNPLAYED, Fault, Played, Turn
from noughts.agents.subject import Answer, Chances, Past, Reply, Subject, agree
from noughts.games.game import Game, Position, Seat

# What may go into an agent's other moves, once its likeliest have met every line.
MAX_SECONDS = 30.0
MAX_ANSWERS = 400_000
MAX_COPIES = 3000
MAX_COPIES_FOR_A_TURN = 500


def few_samples(ply: int) -> int:
    """Says how often to ask a turn in the first round of sampling. Each ply halves it."""
    return max(256 // 2**ply, 16)


def many_samples(ply: int) -> int:
    """Says the same for the second round. The first plies are few, and decide the most games."""
    return max(4096 // 2**ply, 200)


@dataclass(eq=False)
class Step:
    """One of the agent's turns, with all that it answered there."""

    past: Past
    position: Position
    moves: tuple[str, ...]
    """The first game that led here."""
    first: Answer | None = None
    """The agent's first answer here, or None if it was never asked."""
    totals: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    count: int = 0
    after: dict[str, Past] = field(default_factory=dict)
    """The agent's state after each move that it may play."""
    followed: set[str] = field(default_factory=set)
    fault: Fault | None = None
    seconds: float = 0.0
    """What its first answer took."""
    drew: bool = False
    """Whether the agent used a generator of random numbers here."""
    varied: bool = False
    """Whether its answers here differed."""
    changes: bool = False
    """Whether answering here may change its memory."""

    @property
    def chances(self) -> Chances:
        """The mean of its answers. It is empty, which means a forfeit, if it ever failed here."""
        if self.first is None or self.fault:
            return {}
        if not self.varied:
            return self.first.chances
        return {move: total / self.count for move, total in self.totals.items()}

    def add(self, reply: Reply, after: Past) -> None:
        self.drew |= reply.drew
        self.changes |= reply.changed
        for answer, count in zip(reply.answers, reply.counts, strict=True):
            if self.first is None:
                self.first = answer
                self.seconds = reply.seconds
            self.varied |= not agree(answer.chances, self.first.chances)
            self.count += count
            if answer.fault and not self.fault:
                self.fault = replace(answer.fault, moves=self.moves)
            for move, chance in answer.chances.items():
                self.totals[move] += chance * count
                self.after.setdefault(move, after)


class Explorer:
    def __init__(self, game: Game, subject: Subject, *, isolate: bool = False) -> None:
        self._game = game
        self._subject = subject
        self._isolate = isolate
        self._steps: dict[tuple[Past, str], Step] = {}
        self._spent = Counter[str]()
        self._deadline = 0.0
        self._has_gaps = False

    @property
    def steps(self) -> Collection[Step]:
        return self._steps.values()

    @property
    def is_complete(self) -> bool:
        """Whether every move that it may play has met every reply."""
        followed = all(step.followed >= step.chances.keys() for step in self.steps)
        asked = all(step.first for step in self.steps)
        return followed and asked and not self._has_gaps

    def play_every_line(self, seats: Sequence[Seat]) -> None:
        """The agent plays its likeliest move, which for most agents is the only one."""
        if "x" in seats:
            self._visit((), self._game.start, ())
        if "o" in seats:
            self._try_every_reply((), self._game.start, ())

    def play_other_moves(self, suspects: Collection[str], *, sample: bool) -> None:
        """Follows the other moves that it states, and samples the turns at which it drew lots.

        `suspects` are more boards to sample. The opening comes first, since a budget may end this.
        """
        self._spent.clear()
        self._deadline = time.monotonic() + MAX_SECONDS
        # Each round has a function that says how many answers are wanted at a ply.
        rounds: list[Callable[[int], int]] = [few_samples, many_samples]
        if not sample:
            rounds = [lambda ply: 1]
        for wanted in rounds:
            for ply in range(self._game.tree.longest_game):
                for step in [step for step in self.steps if len(step.moves) == ply]:
                    self._follow_the_rest(step)
                    may_be_random = step.drew or step.position.board in suspects
                    if may_be_random and len(step.position.legal) > 1:
                        self._sample(step, wanted(ply))

    def played(self) -> Played:
        """The steps, with each state of the agent's memory given a number."""
        numbers: dict[Past, int] = {(): START}
        moves = self._game.moves
        played = Played()
        for step in self.steps:
            chances = step.chances
            next_states = [UNPLAYED] * len(moves)
            for move in sorted(step.followed):
                state = numbers.setdefault(step.after[move], len(numbers))
                next_states[self._game.actions[move]] = state
            key = numbers[step.past], self._game.tree.rows[step.position.board]
            probabilities = [chances.get(move, 0.0) for move in moves]
            played[key] = Turn(probabilities, next_states, was_asked=step.first is not None)
        return played

    def _visit(self, past: Past, position: Position, moves: tuple[str, ...]) -> None:
        if position.result is not None or (past, position.board) in self._steps:
            return
        step = Step(past, position, moves)
        self._steps[past, position.board] = step
        was_asked = self._subject.has_time and self._ask(step, 1)
        if not was_asked and self._subject.has_time:
            # Chance has kept the agent from getting here again.
            del self._steps[past, position.board]
            self._has_gaps = True
        elif chances := step.chances:
            self._follow(step, max(chances, key=chances.__getitem__))

    def _follow(self, step: Step, move: str) -> None:
        step.followed.add(move)
        self._try_every_reply(step.after[move], step.position.play(move), (*step.moves, move))

    def _try_every_reply(self, past: Past, position: Position, moves: tuple[str, ...]) -> None:
        for reply in position.legal:
            self._visit(past, position.play(reply), (*moves, reply))

    def _follow_the_rest(self, step: Step) -> None:
        for move in step.chances:
            if move not in step.followed and self._is_within_budget():
                self._follow(step, move)

    def _sample(self, step: Step, wanted: int) -> None:
        while step.chances and self._is_within_budget():
            missing = wanted - step.count
            if step.changes:
                # Each answer that changes the agent's memory needs a copy of its own.
                missing = min(missing, MAX_COPIES_FOR_A_TURN - step.count, 1)
            if missing <= 0 or not self._ask(step, missing):
                return
            self._follow_the_rest(step)

    def _ask(self, step: Step, times: int) -> bool:
        """Asks about a turn, and says whether the agent could be brought to it."""
        asked = self._subject.ask(step.past, step.position, times, isolate=self._isolate)
        if asked is None:
            return False
        reply, after = asked
        step.add(reply, after)
        self._spent.update(answers=sum(reply.counts), copies=int(reply.changed))
        return True

    def _is_within_budget(self) -> bool:
        return (
            self._spent["answers"] < MAX_ANSWERS
            and self._spent["copies"] < MAX_COPIES
            and time.monotonic() < self._deadline
            and self._subject.has_time
        )
