"""A user's agent as a `Subject`: copies of it, kept in the states that its games pass through."""

import math
import time
from collections import OrderedDict
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from itertools import repeat
from typing import Any, NamedTuple

from noughts.agents.played import Fault
from noughts.agents.subject import MAX_HANGS, Answer, Past, Reply
from noughts.games.catalog import get_game
from noughts.games.game import Position
from noughts.guests.copies import Allowance, CodeError, Copy, LostError
from noughts.guests.hosts import Host
from noughts.parallel.threads import checkpoint
from noughts.support.text import for_a_terminal

# A game passes through six states at most.
MAX_STATES = 9
BATCH = 512
TRIES = 5
# A request for many answers takes a tenth of a second, and must not be taken for a hang.
SHORTEST_LIMIT = 0.3


class Event(NamedTuple):
    """An answer that changed the agent's memory, with all that it takes to get it again."""

    position: Position
    seed: int
    chances: tuple[tuple[str, float], ...]


class States:
    def __init__(self, host: Host, seed: int) -> None:
        self._host = host
        # Each request that draws adds 1, so the shift keeps the streams of two seeds apart.
        self._seed = seed << 32
        total = host.allowance.total
        # Plain minimax spends a quarter of its time on the empty board.
        self.allowance = Allowance(total, one_request=total / 3, spent=host.allowance.spent)
        self._kept: OrderedDict[Past, Copy] = OrderedDict()
        """Copies that are never asked, but only copied. The least recently used come first."""
        self._idle: dict[Past, Copy] = {}
        """Copies whose answers have changed nothing, and so can be asked again."""
        self._hangs = 0
        self._seconds_in_hangs = 0.0
        self._slowest = 0.0
        self._isolates = False
        self.errors: dict[str, BaseException | None] = {}
        """What an object in the caller's process raised on each board."""

    @property
    def has_time(self) -> bool:
        return self.allowance.left > 0 and self._hangs < MAX_HANGS

    @property
    def share_of_time_used(self) -> float:
        return (self.allowance.spent - self._seconds_in_hangs) / self.allowance.total

    def close(self) -> None:
        for past in sorted(self._kept.keys() | self._idle.keys(), key=len, reverse=True):
            self._drop(past)

    def ask(
        self, past: Past, position: Position, times: int, *, isolate: bool
    ) -> tuple[Reply, Past] | None:
        if isolate != self._isolates:
            # No copy from before can be trusted.
            self.close()
            self._isolates = isolate
        seed = self._seed
        try:
            copy = self._idle.pop(past, None) or self._new_copy(past)
            if copy is None:
                return None
            with ExitStack() as stack:
                stack.enter_context(closing(copy))
                reply, is_spoiled = self._request(copy, [position], times, seed)
                stack.pop_all()
        except CodeError as error:
            reply = self._failure(position, error)
            copy = None
            is_spoiled = True
        changed = reply.changed or isolate or is_spoiled
        after = past
        if copy and (is_spoiled or any(answer.fault for answer in reply.answers)):
            copy.close()
        elif copy and changed:
            after = (*past, Event(position, seed, tuple(reply.answers[0].chances.items())))
            self._keep(after, copy)
        elif copy:
            self._idle[past] = copy
        if self._was_cut_off(reply):
            return None
        return reply._replace(changed=changed), after

    def ask_each(self, positions: Sequence[Position]) -> Generator[Reply, None, None]:
        done = 0
        size = BATCH
        while done < len(positions) and self.has_time:
            try:
                with closing(self._host.copy()) as copy:
                    while done < len(positions) and self.has_time:
                        batch = positions[done : done + size]
                        reply, _ = self._request(copy, batch, None, self._seed)
                        if self._was_cut_off(reply):
                            reply = reply._replace(answers=reply.answers[:-1])
                        done += len(reply.answers)
                        yield reply
            except CodeError as error:
                reply = self._failure(positions[done], error)
                if size == 1 and not self._was_cut_off(reply):
                    done += 1
                    yield reply
                # A process that dies can't say on which board, so now they go one at a time.
                size = 1

    def _new_copy(self, past: Past) -> Copy | None:
        # Most agents never change, and need only one copy. The others' first state is kept too.
        if not past and not self._kept:
            return self._host.copy()
        if past not in self._kept and not self._reach_again(past):
            return None
        self._touch(past)
        return self._kept[past].copy(prefer_turns=not self._isolates)

    def _reach_again(self, past: Past) -> bool:
        """Repeats the answer that led to a state whose copy was not kept."""
        if not past:
            self._keep(past, self._host.copy())
            return True
        event = past[-1]
        assert isinstance(event, Event)
        for _ in range(TRIES):
            copy = self._new_copy(past[:-1])
            if copy is None:
                return False
            reply, _ = self._request(copy, [event.position], 1, event.seed)
            if tuple(reply.answers[0].chances.items()) == event.chances:
                self._keep(past, copy)
                return True
            copy.close()
        return False

    def _keep(self, past: Past, copy: Copy) -> None:
        if self._kept.setdefault(past, copy) is not copy:
            copy.close()
        self._touch(past)
        while len(self._kept) > MAX_STATES:
            self._drop(next(iter(self._kept)))

    def _touch(self, past: Past) -> None:
        """Each state stays more recent than those that came from it, so it is closed after them."""
        for length in range(len(past), -1, -1):
            if past[:length] in self._kept:
                self._kept.move_to_end(past[:length])

    def _drop(self, past: Past) -> None:
        for copies in (self._idle, self._kept):
            if past in copies:
                copies.pop(past).close()

    def _request(
        self, copy: Copy, positions: Sequence[Position], times: int | None, seed: int
    ) -> tuple[Reply, bool]:
        """Asks about each position in turn or, with `times`, repeats a question about one.

        It gives the reply, and whether the repeats have left the copy in an unknown state.
        """
        checkpoint()
        boards = [position.board for position in positions]
        request = ("ask", boards[0], times) if times else ("ask_each", boards)
        began = time.monotonic()
        spent = self.allowance.spent
        given = copy.call(self.allowance, *request, seed)
        # Nothing counts the time of an object in this very process.
        seconds = self.allowance.spent - spent or time.monotonic() - began
        try:
            asked = repeat(positions[0]) if times else positions
            pairs = list(zip(given["answers"], asked, strict=False))
            answers = [read_answer(one, position, self.allowance) for one, position in pairs]
            counts = [max(int(count), 1) for count in given["counts"]][: len(answers)]
            reply = Reply(answers, counts, seconds, bool(given["drew"]), bool(given["changed"]))
            last_fault = answers[len(counts) - 1].fault
        except (KeyError, IndexError, TypeError, ValueError, AttributeError):
            raise CodeError("it interfered with the grader") from None
        for one, position in pairs:
            if "error" in one and position.board not in self.errors:
                self.errors[position.board] = self._host.error_in(
                    one, f"the board {position.board}"
                )
        if reply.drew:
            self._seed += 1
        if last_fault and last_fault.hung:
            self._note_hang()
        else:
            self._slowest = max(self._slowest, seconds)
        return reply, bool(given.get("spoiled"))

    def _failure(self, position: Position, error: CodeError) -> Reply:
        hung = error.was_stopped if isinstance(error, LostError) else "timed out" in str(error)
        # Copies that took turns in one process have all died with it.
        self.close()
        if hung:
            self._note_hang()
        fault = Fault(position.board, for_a_terminal(str(error)), hung=hung)
        return Reply([Answer({}, fault=fault)], [1], 0.0)

    def _note_hang(self) -> None:
        """Counts a hang, and shortens the time that each later request may take."""
        self._hangs += 1
        self._seconds_in_hangs += self.allowance.one_request
        enough = max(self.allowance.total / 300, 20 * self._slowest, SHORTEST_LIMIT)
        self.allowance.one_request = min(self.allowance.one_request, enough)

    def _was_cut_off(self, reply: Reply) -> bool:
        """Whether its last answer was only the one during which all its time ran out."""
        fault = reply.answers[-1].fault
        return bool(fault and fault.hung and self.allowance.left <= 0)


def read_answer(given: dict[str, Any], position: Position, allowance: Allowance) -> Answer:
    """Checks an answer again, since the user's code could have changed the process that sent it."""
    if "fault" in given:
        message = for_a_terminal(allowance.explain(str(given["fault"])))
        code = for_a_terminal(str(given.get("code", "")))
        return Answer({}, fault=Fault(position.board, message, code, bool(given.get("hung"))))
    chances = given["chances"]
    unmasked = given.get("unmasked")
    legal = position.legal
    is_sound = all(move in legal and chance > 0 for move, chance in chances.items())
    if not is_sound or not math.isclose(sum(chances.values()), 1):
        raise ValueError(chances)
    if unmasked and len(unmasked) != len(get_game(position.game).moves):
        raise ValueError(unmasked)
    return Answer(chances, unmasked and list(map(float, unmasked)))
