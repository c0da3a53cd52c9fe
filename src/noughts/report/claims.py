"""Each published claim, beside what this run measured. No verdict is written down here."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from noughts.evaluate.exact.grading import wins_and_blocks
from noughts.experiment.summary import interval_of
from noughts.games.catalog import new_game
from noughts.games.game import Position
from noughts.report.lab import Lab
from noughts.report.published import PUBLISHED, departures, is_tried
from noughts.report.result import Result
from noughts.report.verdicts import (
    FAILS,
    NOT_AS_PUBLISHED,
    NOT_TIMED,
    PARTLY,
    TOO_CLOSE,
    both,
    holds_if,
    judge,
)
from noughts.report.wording import percent, with_interval
from noughts.support.intervals import Z, jeffreys_interval
from noughts.support.metrics import Metrics
from noughts.support.text import share

# A measured share this close to a published one counts as the same.
TOLERANCE = 0.03
# We read "often" as at least this share, and "gains little" as at most this score.
OFTEN = 0.05
LITTLE = 0.55


@dataclass(frozen=True)
class Claim:
    source: str
    entry: str
    published: str
    measured: str
    verdict: str


class Evidence(NamedTuple):
    measured: str
    verdict: str


Check = Callable[[Result], Evidence | None]
"""A check tests a claim on a result. It returns None if the project did not measure it."""


def check_claims(lab: Lab) -> list[Claim]:
    """Check the claims about the entries that the project has."""
    claims = []
    for entry, published, check in _published_claims(lab):
        evidence = check(lab.results[entry]) if is_tried(entry, lab) else None
        if evidence is None:
            continue
        if changes := departures(entry, lab):
            evidence = Evidence(
                f"{evidence.measured} (here {', '.join(changes)})", NOT_AS_PUBLISHED
            )
        claims.append(Claim(PUBLISHED[entry].source, entry, published, *evidence))
    return claims


def _published_claims(lab: Lab) -> list[tuple[str, str, Check]]:
    """Each claim's entry, its words, and its check."""
    hard_to_beat = "After 100,000 games you can hardly beat it."
    return [
        ("positions", "There are 5,889 boards, not counting the empty one.", _counts_boards),
        ("vi_classic", "Value iteration settles within 20 sweeps.", _settles),
        ("vi_classic", "It opens in a corner.", _plays(after=[], one_of=["0", "2", "6", "8"])),
        ("vi_classic", "It blocks every threat.", _blocks),
        (
            "vi_classic",
            "From cells 0, 1 and 4 it plays itself to a draw, a win and a draw.",
            _plays_itself,
        ),
        ("vi_harm", "It opens in the centre.", _plays(after=[], one_of=["4"])),
        ("vi_harm", "It answers a corner with the centre.", _plays(after=["0"], one_of=["4"])),
        ("monte_carlo_classic", hard_to_beat, _is_unbeatable),
        ("sarsa_classic", hard_to_beat, _is_unbeatable),
        ("q_learning_classic", hard_to_beat, _is_unbeatable),
        (
            "random_forest_classic",
            "Random games teach a classifier to play.",
            partial(_beats_chance, lab),
        ),
        ("heuristic_classic", "The teacher's rules make and stop forks.", _is_unbeatable),
        ("mlp_classic", "It often picks occupied cells.", _picks_occupied_cells),
        ("mlp_classic", "On the test board .oo.o..xx it plays cell 6.", _passes_its_test),
        (
            "move_value_net",
            "It predicts the winner 70-75% of the time.",
            partial(_is_as_accurate, "accuracy", 0.70),
        ),
        (
            "cell_net",
            "Its top cell is the winner's 40% of the time.",
            partial(_is_as_accurate, "accuracy", 0.40),
        ),
        (
            "cell_net",
            "Its top four hold it 80-85% of the time.",
            partial(_is_as_accurate, "top_4", 0.80),
        ),
        ("pruning_classic", "Late in the game, pruning cuts winning moves.", _cuts_wins),
        (
            "pruning_classic",
            "Against plain MCTS it loses, winning 30-35%.",
            partial(_loses_at_equal_time, lab),
        ),
        ("bias_classic", "Biasing the search with the net gains little.", _gains_little),
        ("opening_book", "The best first move is the very centre.", _opens_in_the_centre),
        ("opening_book", "That move wins about 52% of games.", _first_move_wins),
    ]


def _on_each_seed(check_seed: Callable[[Result], Evidence]) -> Check:
    """Make a check of one seed into a check of them all. It holds partly if they disagree."""

    def check(result: Result) -> Evidence:
        seeds_by_finding = defaultdict[str, list[str]](list)
        verdicts = set()
        for seed in result.by_seed:
            evidence = check_seed(seed)
            seeds_by_finding[evidence.measured].append(str(seed.record.params.get("seed")))
            verdicts.add(evidence.verdict)
        texts = []
        for measured, seeds in seeds_by_finding.items():
            noun = "seed" if len(seeds) == 1 else "seeds"
            which = f" ({noun} {', '.join(seeds)})" if result.seeds > 1 else ""
            texts.append(measured + which)
        verdict = verdicts.pop() if len(verdicts) == 1 else PARTLY
        return Evidence("; ".join(texts), verdict)

    return check


def _interval(metrics: Metrics, key: str) -> tuple[float, float]:
    """The metric's interval. That of an exact figure has no width."""
    return interval_of(metrics, key) or (metrics[key], metrics[key])


def _move_of(agent: Result, position: Position) -> str:
    return str(agent.policy.view(position, None).move)


@_on_each_seed
def _counts_boards(result: Result) -> Evidence:
    # The claim leaves out the empty board.
    counted = int(result.metrics["boards/loose"]) - 1
    reachable = int(result.metrics["boards/reachable"]) - 1
    return Evidence(
        f"{counted:,}, though games reach only {reachable:,}", holds_if(counted == 5889)
    )


@_on_each_seed
def _settles(result: Result) -> Evidence:
    changes = result.record.curves["train/largest_change"]
    last_change = max((sweep for sweep, change in changes if change > 1e-9), default=0)
    last_sweep, _ = changes[-1]
    if last_change == last_sweep:
        # One that was stopped sooner than the claim allows might yet have settled.
        verdict = FAILS if last_sweep >= 20 else TOO_CLOSE
        return Evidence(f"still changing in sweep {last_sweep}, its last", verdict)
    return Evidence(f"the last change is in sweep {last_change}", holds_if(last_change <= 20))


def _plays(after: list[str], one_of: list[str]) -> Check:
    @_on_each_seed
    def check(result: Result) -> Evidence:
        move = _move_of(result, new_game(moves=after))
        return Evidence(f"it plays cell {move}", holds_if(move in one_of))

    return check


@_on_each_seed
def _plays_itself(result: Result) -> Evidence:
    words = {"x": "X wins", "o": "O wins", "draw": "a draw"}
    endings = []
    for first_move in ("0", "1", "4"):
        position = new_game(moves=[first_move])
        while position.result is None:
            position = position.play(_move_of(result, position))
        endings.append(words[position.result])
    return Evidence(", ".join(endings), holds_if(endings == ["a draw", "X wins", "a draw"]))


@_on_each_seed
def _blocks(result: Result) -> Evidence:
    _, blocks = wins_and_blocks("tictactoe")
    threats = int(blocks.sum())
    missed = round(result.grades["missed_block_rate"] * threats)
    return Evidence(f"it misses {missed} of {threats} single threats", holds_if(missed == 0))


@_on_each_seed
def _is_unbeatable(result: Result) -> Evidence:
    losing = [f"as {seat.upper()}" for seat in "xo" if result.grades[f"worst_case_{seat}"] < 0]
    measured = f"it can be beaten {' and '.join(losing)}" if losing else "it can't be beaten"
    return Evidence(measured, holds_if(not losing))


def _beats_chance(lab: Lab, result: Result) -> Evidence:
    key = "grade/optimal_move_rate"
    chance = lab.results["random"].metrics[key]
    lost = sum(result.metrics[f"grade/loss_rate_{seat}_vs_perfect"] for seat in "xo") / 2
    measured = (
        f"{percent(result.metrics, key)} optimal moves, where random play has {chance:.1%}; "
        f"it loses {share(lost)} of games to perfect play"
    )
    halfway_to_perfect = (1 + chance) / 2
    return Evidence(measured, judge(_interval(result.metrics, key), least=halfway_to_perfect))


def _picks_occupied_cells(result: Result) -> Evidence:
    key = "grade/illegal_pick_rate"
    verdict = judge(_interval(result.metrics, key), least=OFTEN)
    return Evidence(f"in {percent(result.metrics, key)} of positions", verdict)


@_on_each_seed
def _passes_its_test(result: Result) -> Evidence:
    cell = result.metrics["fit/published_test_cell"]
    return Evidence(f"it plays cell {cell:.0f}", holds_if(cell == 6))


def _is_as_accurate(measure: str, published: float, result: Result) -> Evidence:
    key = f"fit/held_out_{measure}"
    chance = result.metrics[f"{key}_by_chance"]
    verdict = judge(_interval(result.metrics, key), least=published, slack=TOLERANCE)
    return Evidence(f"{percent(result.metrics, key)}, and {chance:.1%} by chance", verdict)


@_on_each_seed
def _cuts_wins(result: Result) -> Evidence:
    without = result.metrics["endgames/wins_pruned_without_switch"]
    with_switch = result.metrics["endgames/wins_pruned_with_switch"]
    measured = (
        f"it cuts every win in {without:.1%} of won endgames, or {with_switch:.1%} with the switch"
    )
    return Evidence(measured, holds_if(without > 0))


def _loses_at_equal_time(lab: Lab, result: Result) -> Evidence | None:
    if not lab.timed_matches:
        return None
    untimed = f"at equal simulations it scores {percent(result.metrics, 'vs_mcts/score')}"
    matches = lab.against_mcts(result.name)
    if not matches:
        return Evidence(f"at equal time this needs `make bench`; {untimed}", NOT_TIMED)
    match = matches[0]
    games = match.figures["games"]
    win_rate = match.figures["wins"] / games
    score = percent(match.figures, "score")
    timed = f"at {match.clock} a move it wins {win_rate:.1%} and scores {score}"
    loses = judge(_interval(match.figures, "score"), most=0.5)
    wins_as_often = judge(jeffreys_interval(win_rate, games), 0.30, 0.35, TOLERANCE)
    return Evidence(f"{timed}; {untimed}", both(loses, wins_as_often))


def _gains_little(result: Result) -> Evidence:
    key = "vs_mcts/score"
    verdict = judge(_interval(result.metrics, key), most=LITTLE)
    return Evidence(f"it scores {percent(result.metrics, key)} at equal simulations", verdict)


@_on_each_seed
def _opens_in_the_centre(result: Result) -> Evidence:
    scores = result.first_move_scores
    lead = float(scores["44"] - scores.drop("44").max())
    # A game's score has a variance of at most 1/4, and the lead is the difference of two means.
    noise = Z * math.sqrt(0.5 / result.record.params["games"])
    verdict = holds_if(lead > 0) if abs(lead) > noise else TOO_CLOSE
    return Evidence(f"the best is {scores.idxmax()}", verdict)


def _first_move_wins(result: Result) -> Evidence:
    win_rate = result.metrics["book/x_wins"]
    interval = jeffreys_interval(win_rate, result.record.params["games"] * result.seeds)
    verdict = judge(interval, 0.52, 0.52, TOLERANCE)
    return Evidence(f"{with_interval(win_rate, interval)} of simulated games", verdict)
