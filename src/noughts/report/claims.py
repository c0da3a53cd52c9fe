"""Each published claim, beside what this run measured. No verdict is written down here."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from noughts.evaluate.exact.grading import wins_and_blocks
from noughts.experiment.drawing import Estimate
from noughts.games.catalog import new_game
from noughts.games.game import Position
from noughts.report.lab import Lab
from noughts.report.published import PUBLISHED, departures, is_tried
from noughts.report.result import Result
from noughts.report.scores import Score
from noughts.report.verdicts import (
    FAILS,
    NOT_AS_PUBLISHED,
    NOT_TIMED,
    PARTLY,
    TOO_CLOSE,
    Range,
    both,
    holds_if,
)
from noughts.report.wording import counted, estimated, listed, measured, percent
from noughts.support.intervals import Z, jeffreys_interval
from noughts.support.text import interval_text

# A measured share this close to a published one counts as the same.
TOLERANCE = 0.03
# These are our readings of "often" as a share, and of "gains little" and "loses" as scores.
OFTEN = Range(least=0.05)
LITTLE = Range(most=0.55)
LOSES = Range(most=0.5)


@dataclass(frozen=True)
class Claim:
    source: str
    entry: str
    published: str
    measured: str
    verdict: str
    test: str


class Evidence(NamedTuple):
    measured: str
    verdict: str
    test: str = ""
    """What must be true for the claim to hold, where its own words leave that open."""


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
            finding = f"{evidence.measured} Our settings differ: {listed(changes)}."
            evidence = Evidence(finding, NOT_AS_PUBLISHED)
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
            "Against itself, openings in cells 0, 1 and 4 end in a draw, a win for X and a draw.",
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
        (
            "heuristic_classic",
            "Its rules make and stop forks, which are double threats.",
            _is_unbeatable,
        ),
        ("mlp_classic", "It often picks occupied cells.", _picks_occupied_cells),
        (
            "mlp_classic",
            "With O in cells 1, 2 and 4, and X in 7 and 8, X plays cell 6.",
            _passes_its_test,
        ),
        (
            "move_value_net",
            "It predicts the winner 70-75% of the time.",
            partial(_is_as_accurate, "accuracy", 0.70),
        ),
        (
            "cell_net",
            "Its first choice is the winner's move 40% of the time.",
            partial(_is_as_accurate, "accuracy", 0.40),
        ),
        (
            "cell_net",
            "Its top four choices include the winner's move 80-85% of the time.",
            partial(_is_as_accurate, "top_4", 0.80),
        ),
        ("pruning_classic", "Late in the game, pruning cuts winning moves.", _cuts_wins),
        (
            "pruning_classic",
            "Against plain MCTS it loses, and wins only 30-35% of games.",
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
        sentences = []
        for finding, seeds in seeds_by_finding.items():
            noun = "seed" if len(seeds) == 1 else "seeds"
            which = f"{noun} {listed(seeds)}" if len(seeds) < result.seeds else "every seed"
            sentences.append(f"{finding} ({which})." if result.seeds > 1 else f"{finding}.")
        verdict = verdicts.pop() if len(verdicts) == 1 else PARTLY
        return Evidence(" ".join(sentences), verdict, evidence.test)

    return check


def _move_of(agent: Result, position: Position) -> str:
    return str(agent.policy.view(position, None).move)


@_on_each_seed
def _counts_boards(result: Result) -> Evidence:
    # The claim leaves out the empty board.
    boards = int(result.metrics["boards/loose"]) - 1
    reachable = int(result.metrics["boards/reachable"]) - 1
    return Evidence(
        f"Its way of counting gives {boards:,}, though real games reach only {reachable:,}",
        holds_if(boards == 5889),
    )


@_on_each_seed
def _settles(result: Result) -> Evidence:
    changes = result.record.curves["train/largest_change"]
    last_change = max((sweep for sweep, change in changes if change > 1e-9), default=0)
    last_sweep, _ = changes[-1]
    if last_change == last_sweep:
        # One that was stopped sooner than the claim allows might yet have settled.
        verdict = FAILS if last_sweep >= 20 else TOO_CLOSE
        return Evidence(f"Its values still change in sweep {last_sweep}, its last", verdict)
    return Evidence(f"Its values last change in sweep {last_change}", holds_if(last_change <= 20))


def _plays(after: list[str], one_of: list[str]) -> Check:
    @_on_each_seed
    def check(result: Result) -> Evidence:
        move = _move_of(result, new_game(moves=after))
        return Evidence(f"It plays cell {move}", holds_if(move in one_of))

    return check


@_on_each_seed
def _plays_itself(result: Result) -> Evidence:
    words = {"x": "a win for X", "o": "a win for O", "draw": "a draw"}
    endings = []
    for first_move in ("0", "1", "4"):
        position = new_game(moves=[first_move])
        while position.result is None:
            position = position.play(_move_of(result, position))
        endings.append(words[position.result])
    return Evidence(
        f"They end in {listed(endings)}", holds_if(endings == ["a draw", "a win for X", "a draw"])
    )


@_on_each_seed
def _blocks(result: Result) -> Evidence:
    _, blocks = wins_and_blocks("tictactoe")
    threats = int(blocks.sum())
    missed = round(result.grades["missed_block_rate"] * threats)
    return Evidence(
        f"It misses {missed} of the {threats} threats that one move can block",
        holds_if(missed == 0),
    )


@_on_each_seed
def _is_unbeatable(result: Result) -> Evidence:
    losing = [f"as {seat.upper()}" for seat in "xo" if result.grades[f"worst_case_{seat}"] < 0]
    finding = f"It can lose {' or '.join(losing)}" if losing else "It never loses"
    return Evidence(finding, holds_if(not losing), "It must be unbeatable.")


def _beats_chance(lab: Lab, result: Result) -> Evidence:
    optimal = result.estimate("grade/optimal_move_rate")
    chance = lab.results["random"].metrics["grade/optimal_move_rate"]
    lost = sum(result.metrics[f"grade/loss_rate_{seat}_vs_perfect"] for seat in "xo") / 2
    halfway = Range(least=(1 + chance) / 2)
    return Evidence(
        f"It plays an optimal move in {estimated(optimal)} of positions, and random play does in "
        f"{percent(chance)}. It loses {percent(lost)} of its games against perfect play.",
        halfway.judge(optimal),
        f"Its optimal moves must be {halfway}, which is halfway from random to perfect play.",
    )


def _picks_occupied_cells(result: Result) -> Evidence:
    picks = result.estimate("grade/illegal_pick_rate")
    return Evidence(
        f"Its first choice is an occupied cell in {estimated(picks)} of positions.",
        OFTEN.judge(picks),
        f"The share must be {OFTEN}.",
    )


@_on_each_seed
def _passes_its_test(result: Result) -> Evidence:
    cell = result.metrics["fit/published_test_cell"]
    return Evidence(f"It plays cell {cell:.0f}", holds_if(cell == 6))


def _is_as_accurate(measure: str, published: float, result: Result) -> Evidence:
    key = f"fit/held_out_{measure}"
    enough = Range(least=published - TOLERANCE)
    return Evidence(
        f"It is right {measured(result, key)} of the time, in games that it did not learn from. "
        f"Chance gives {percent(result.metrics[f'{key}_by_chance'])}.",
        enough.judge(result.estimate(key)),
        f"The share must be {enough}.",
    )


@_on_each_seed
def _cuts_wins(result: Result) -> Evidence:
    without = result.metrics["endgames/wins_pruned_without_switch"]
    with_switch = result.metrics["endgames/wins_pruned_with_switch"]
    return Evidence(
        f"Pruning cuts all the winning moves in {percent(without)} of won endgames, and in "
        f"{percent(with_switch)} if it is switched off near the end",
        holds_if(without > 0),
        "It must happen in at least one solved endgame.",
    )


def _loses_at_equal_time(lab: Lab, result: Result) -> Evidence | None:
    if not lab.timed_matches:
        return None
    matches = lab.against_mcts(result.name)
    if not matches:
        return Evidence("The command “make bench” plays this match.", NOT_TIMED)
    score = Score.timed(matches[0])
    wins = _share_of(matches[0].figures["wins"] / score.games, score.games)
    as_often = Range(0.30 - TOLERANCE, 0.35 + TOLERANCE)
    return Evidence(
        f"Against {score.opponent}, it scores {estimated(score.estimate)} and wins "
        f"{estimated(wins)} of {counted(score.games, 'games')}.",
        both(LOSES.judge(score.estimate), as_often.judge(wins)),
        f"Its score must be {LOSES}, and its wins {as_often}.",
    )


def _gains_little(result: Result) -> Evidence:
    score = Score.untimed(result, "mcts")
    return Evidence(
        f"It scores {estimated(score.estimate)} against {score.opponent}.",
        LITTLE.judge(score.estimate),
        f"Its score must be {LITTLE}.",
    )


@_on_each_seed
def _opens_in_the_centre(result: Result) -> Evidence:
    scores = result.first_move_scores
    lead = float(scores["44"] - scores.drop("44").max())
    # A game's score has a variance of at most 1/4, and the lead is the difference of two means.
    noise = Z * math.sqrt(0.5 / result.record.params["games"])
    low, high = lead - noise, lead + noise
    return Evidence(
        f"The centre's lead in score over the best other move is {100 * lead:+.1f} points "
        f"({interval_text(100 * low, 100 * high, '+.1f')})",
        Range(least=0).judge(Estimate(lead, (low, high))),
        "The lead must be 0 or more.",
    )


def _first_move_wins(result: Result) -> Evidence:
    games = result.record.params["games"] * result.seeds
    wins = _share_of(result.metrics["book/x_wins"], games)
    about = Range(0.52 - TOLERANCE, 0.52 + TOLERANCE)
    return Evidence(
        f"After the best first move, X wins {estimated(wins)} of {games:,} simulated games.",
        about.judge(wins),
        f"The share must be {about}.",
    )


def _share_of(rate: float, games: int) -> Estimate:
    return Estimate(rate, jeffreys_interval(rate, games))
