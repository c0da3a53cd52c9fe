"""Turns an agent that can only be asked into a `TableAgent`, from its games and a survey.

Its games give its results. They reach only some positions, so a survey asks a fresh copy about all
the positions of each seat. The table is exact only if all those answers agree.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain

import numpy as np

from noughts.agents.exploring import Explorer, Step
from noughts.agents.played import Fault
from noughts.agents.subject import Answer, Chances, Subject, agree
from noughts.agents.table import CHANCE, MEMORY, TableAgent
from noughts.games.catalog import new_game
from noughts.games.game import Game, Position, Seat
from noughts.search.minimax import solve
from noughts.support.progress import progress

OPENING_PLIES = 4
# The games matter most, so the survey may use only this share of the time before they are played.
SHARE_BEFORE_THE_GAMES = 0.4
FAULTS_TO_CHECK = 5
# A position that took this long in a game is not asked again.
SLOW_SECONDS = 0.05
# For each seat, the agent's time that goes into looking for chance that no generator shows.
LOOKING_SECONDS = 1.0
# The survey of an agent that draws lots is repeated, while it has taken less than this.
SURVEY_SECONDS = 5.0
# It is made at most this many times.
SURVEYS = 8
# Where answers differ, this many games are checked by playing them again.
REPLAYS = 24

TOO_MANY_GAMES = "It can play too many different games for all of them to be played."
OUT_OF_TIME = "It took too long for all its games to be played."


def question(
    game: Game,
    subject: Subject,
    seats: Sequence[Seat],
    *,
    survey: bool = True,
    sample: bool = True,
) -> TableAgent:
    """Builds the table of an agent by asking it.

    With no `survey` only its own games count. With no `sample`, which is for a point of a learning
    curve, each turn is asked only once, and games are played only if the survey leaves a doubt.
    """
    return _Questioning(game, subject, seats).run(survey=survey, sample=sample)


class _Questioning:
    def __init__(self, game: Game, subject: Subject, seats: Sequence[Seat]) -> None:
        self._game = game
        self._subject = subject
        self._seats = seats
        self._explorer = Explorer(game, subject)
        self._surveyed: defaultdict[str, list[Answer]] = defaultdict(list)
        self._survey_seconds = 0.0
        self._hanging_plies = set[int]()
        self._drew = False
        """Whether it has used a generator of random numbers."""
        self._changed = False
        """Whether a survey has changed its memory."""
        self._suspects = set[str]()
        """The boards on which its answers vary, though no generator moved."""
        self._inconsistent = False
        """Whether answers differed, and have since been replaced by those of fresh copies."""

    def run(self, *, survey: bool, sample: bool) -> TableAgent:
        # The last plies come first, so that a slow search gets as far as it can.
        every = self._game.tree.open_positions[::-1] if survey else []
        if not sample and self._survey_tells_all(every):
            return self._table(survey)
        late = [position for position in every if _ply(position) >= OPENING_PLIES]
        self._survey(late, until=SHARE_BEFORE_THE_GAMES)
        if self._hanging_plies:
            # Its games may hang until no time is left, so the opening can't wait for them.
            opening = [position for position in every if _ply(position) < OPENING_PLIES]
            self._survey(opening, until=SHARE_BEFORE_THE_GAMES)
        self._explorer.play_every_line(self._seats)
        slow = {step.position for step in self._explorer.steps if step.seconds > SLOW_SECONDS}
        quick = [position for position in every if position not in slow]
        self._survey([position for position in quick if position.board not in self._surveyed])

        self._drew |= any(step.drew for step in self._explorer.steps)
        if sample and not self._drew:
            self._look_for_unseen_chance()
            self._play_again_if_unexplained()
        self._explorer.play_other_moves(self._suspects, sample=sample)
        if sample and self._drew:
            self._survey_again(quick)
        if sample and self._changed:
            self._confirm_the_surveys_mistakes()
        return self._table(survey)

    def _survey_tells_all(self, positions: list[Position]) -> bool:
        """Whether it answers everywhere, and alike in two orders if it has a memory."""
        self._survey(positions)
        if self._changed:
            self._survey(positions[::-1])
        return bool(positions) and not self._faults() and not self._boards_that_differ()

    def _survey(self, positions: list[Position], until: float = 1.0) -> None:
        """Asks a fresh copy for each seat, until the agent has used that share of its time."""
        for seat in self._seats:
            waiting = [position for position in positions if position.mover == seat]
            while True:
                waiting = [at for at in waiting if _ply(at) not in self._hanging_plies]
                if not waiting:
                    break
                waiting = self._survey_until_it_hangs(waiting, until)

    def _survey_until_it_hangs(self, positions: list[Position], until: float) -> list[Position]:
        """Asks about the positions. After a hang, it returns those of earlier plies to ask."""
        for position, answer in progress(self._answers(positions), "Asking", len(positions)):
            self._surveyed[position.board].append(answer)
            if answer.fault and answer.fault.hung:
                self._hanging_plies.add(_ply(position))
                return [other for other in positions if _ply(other) < _ply(position)]
            if self._subject.share_of_time_used > until:
                break
        return []

    def _confirm_the_surveys_mistakes(self) -> None:
        """A memory that suits one game can be upset by a survey, which jumps from board to board.

        If that seems to have happened, a mistake counts only if a fresh copy makes it too.
        """
        tree = self._game.tree
        in_games = self._steps_by_board()
        optimal = solve(tree).optimal
        mistaken = []
        for board, (answer, *_) in self._surveyed.items():
            actions = [self._game.actions[move] for move in answer.chances]
            is_right = bool(actions) and optimal[tree.rows[board], actions].all()
            has_hung = answer.fault and answer.fault.hung
            if board not in in_games and not is_right and not has_hung:
                mistaken.append(tree.positions[tree.rows[board]])
        failed = [at for at in mistaken if self._surveyed[at.board][0].fault]
        is_upset = not self._drew and bool(self._boards_that_differ())
        if is_upset or not all(map(self._repeats_its_answer, failed[-FAULTS_TO_CHECK:])):
            self._inconsistent = True
            # Chance would turn a second try into a better grade, but not a fault into a move.
            to_ask_again = failed if self._drew else mistaken
            for position in to_ask_again:
                self._repeats_its_answer(position)

    def _repeats_its_answer(self, position: Position) -> bool:
        """Asks a fresh copy, whose answer takes the place of the survey's."""
        asked = self._subject.has_time and self._subject.ask((), position, 1, isolate=False)
        if not asked:
            return True
        reply, _ = asked
        before = self._surveyed[position.board][0]
        after = reply.answers[0]
        self._surveyed[position.board] = [after]
        return agree(before.chances, after.chances)

    def _survey_again(self, positions: list[Position]) -> None:
        for _ in range(SURVEYS - 1):
            if self._survey_seconds < SURVEY_SECONDS and not self._faults():
                self._survey(positions)

    def _answers(self, positions: list[Position]) -> Iterator[tuple[Position, Answer]]:
        waiting = iter(positions)
        with closing(self._subject.ask_each(positions)) as replies:
            for reply in replies:
                self._drew |= reply.drew
                self._changed |= reply.changed
                self._survey_seconds += reply.seconds
                for answer in reply.answers:
                    yield next(waiting), answer

    def _look_for_unseen_chance(self) -> None:
        """Asks the opening again and again, since chance can come from a clock or from C code."""
        quick = [s for s in self._explorer.steps if s.chances and s.seconds <= SLOW_SECONDS]
        for seat in self._seats:
            own = dict.fromkeys(step.position for step in quick if step.position.mover == seat)
            first = [position for position in own if _ply(position) < 2]
            second = [position for position in own if 2 <= _ply(position) < OPENING_PLIES]
            questions = first * 128 + second * 16
            heard = self._listen(questions)
            boards = {board for board, _ in heard}
            distinct_answers = {(board, *chances.items()) for board, chances in heard}
            if len(distinct_answers) > len(boards):
                # A memory would make another fresh copy vary in just the same way.
                pairs = zip(heard, self._listen(questions), strict=False)
                self._suspects |= {at for (at, one), (_, other) in pairs if not agree(one, other)}

    def _listen(self, questions: list[Position]) -> list[tuple[str, Chances]]:
        """A fresh copy's answers, for as long as the time for looking lasts."""
        heard = []
        deadline = self._survey_seconds + LOOKING_SECONDS
        for position, answer in self._answers(questions):
            heard.append((position.board, answer.chances))
            if self._survey_seconds > deadline or answer.fault:
                break
        return heard

    def _play_again_if_unexplained(self) -> None:
        """Answers that differ may come from a memory that we can't see, or from chance.

        Unless the games replay as they were recorded, they are played again with no short cut.
        """
        differing = self._boards_that_differ()
        steps = self._explorer.steps
        if not self._changed and not any(step.changes for step in steps):
            self._suspects |= differing
        if self._subject.has_time and (self._suspects or (differing and not self._games_replay())):
            self._explorer = Explorer(self._game, self._subject, isolate=True)
            self._explorer.play_every_line(self._seats)
            self._inconsistent = True

    def _games_replay(self) -> bool:
        """Plays a spread of the longer games from their start, each on a fresh copy."""
        steps = [step for step in self._explorer.steps if step.chances and len(step.moves) > 3]
        stride = len(steps) // REPLAYS + 1
        for step in steps[::stride]:
            # These are the plies at which the agent moved in that game, up to this turn.
            plies = range(len(step.moves) % 2, len(step.moves) + 1, 2)
            turns = [new_game(self._game.name, moves=step.moves[:ply]) for ply in plies]
            given = [answer.chances for _, answer in self._answers(turns)]
            own = step.moves[plies.start :: 2]
            repeats_them = all(move in chances for move, chances in zip(own, given, strict=False))
            if not repeats_them or not given or not agree(given[-1], step.chances):
                return False
        return True

    def _steps_by_board(self) -> dict[str, list[Step]]:
        steps = defaultdict(list)
        for step in self._explorer.steps:
            if step.first:
                steps[step.position.board].append(step)
        return steps

    def _boards_that_differ(self) -> set[str]:
        answers = {
            board: [answer.chances for answer in surveyed]
            for board, surveyed in self._surveyed.items()
        }
        for board, steps in self._steps_by_board().items():
            answers.setdefault(board, []).extend(step.chances for step in steps)
        return {board for board, given in answers.items() if not _all_agree(given)}

    def _faults(self) -> list[Fault]:
        """Lists the agent's faults, with the most telling first.

        Hangs come first, since only the first is waited for in full. Then come faults in a game,
        and then those on the emptiest boards.
        """
        in_games = self._steps_by_board()
        rows = self._game.tree.rows
        surveyed = [given for board, given in self._surveyed.items() if board not in in_games]
        faults = [answer.fault for answer in chain(*surveyed) if answer.fault]
        faults += [step.fault for step in self._explorer.steps if step.fault]
        others = [fault for fault in faults if not fault.hung]
        others.sort(key=lambda fault: (fault.moves is None, rows[fault.board]))
        return [fault for fault in faults if fault.hung] + others

    def _why_not_exact(self) -> str | None:
        steps = self._explorer.steps
        if self._drew or any(step.drew or step.varied for step in steps):
            return CHANCE
        if self._boards_that_differ():
            return MEMORY
        if self._suspects or self._inconsistent:
            return CHANCE if not self._changed else MEMORY
        if self._explorer.is_complete:
            return None
        return TOO_MANY_GAMES if self._subject.has_time else OUT_OF_TIME

    def _table(self, has_survey: bool) -> TableAgent:
        game = self._game
        tree = game.tree
        in_games = self._steps_by_board()
        probabilities = np.zeros(tree.legal.shape)
        unmasked = np.zeros(tree.legal.shape)
        was_asked = np.zeros(tree.decisions, dtype=bool)
        for board in self._surveyed.keys() | in_games.keys():
            row = tree.rows[board]
            steps = in_games.get(board, [])
            # What it did in a game counts, and the survey only where no game leads.
            given: Sequence[Step | Answer] = steps or self._surveyed[board]
            for move, chance in _mean([one.chances for one in given]).items():
                probabilities[row, game.actions[move]] = chance
            first = steps[0].first if steps else self._surveyed[board][0]
            if first and first.unmasked:
                unmasked[row] = first.unmasked
            was_asked[row] = True

        table = TableAgent(probabilities, game=game.name, seats=tuple(self._seats))
        table.predictions = unmasked if unmasked.any() else None
        table.rated = None if has_survey else was_asked
        table.unasked = table.graded & ~was_asked
        table.caveat = self._why_not_exact()
        table.faults = self._faults()
        table.fault = _summary(table, all(step.first for step in self._explorer.steps))
        if table.caveat or table.fault:
            table.played = self._explorer.played()
        return table


def _summary(table: TableAgent, has_played_all: bool) -> str | None:
    """Describes the agent's first fault and how far it got, or returns None if all went well."""
    assert table.unasked is not None
    unasked = int(table.unasked.sum())
    if not table.faults and not unasked and has_played_all:
        return None
    cause = str(table.faults[0]).removesuffix(".") if table.faults else "ran out of time"
    answered = int(table.probabilities.any(axis=1).sum())
    summary = f"{cause}. It answered {answered:,} of the {table.graded.sum():,} positions"
    return f"{summary}, and {unasked:,} were not asked." if unasked else f"{summary}."


def _ply(position: Position) -> int:
    return len(position.board) - position.free_cells


def _all_agree(answers: Sequence[Chances]) -> bool:
    return all(agree(answers[0], other) for other in answers[1:])


def _mean(answers: Sequence[Chances]) -> Chances:
    """Averages the answers. One empty answer makes the mean empty: the position has failed."""
    if not all(answers):
        return {}
    if _all_agree(answers):
        return answers[0]
    moves = set().union(*answers)
    return {move: sum(one.get(move, 0) for one in answers) / len(answers) for move in moves}
