"""Each published claim, beside what this run measured. No verdict is written down here."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
from scipy.special import betaincinv

from noughts.evaluate.exact.grading import wins_and_blocks
from noughts.experiment.summary import interval_of
from noughts.games.game import Position, new_game
from noughts.report.lab import Lab, Result, percent
from noughts.report.published import PUBLISHED, departures, is_tried
from noughts.support.metrics import Metrics
from noughts.support.text import share

# A measured share this close to a published one counts as the same.
TOLERANCE = 0.03
OFTEN, LITTLE = 0.05, 0.55
HOLDS, FAILS, PARTLY, TOO_CLOSE = "holds", "fails", "partly", "too close to call"
NOT_AS_PUBLISHED, NOT_TIMED = "not as published", "not timed"

Check = Callable[[Result], tuple[str, str] | None]
"""Gives the figure and the verdict, if it was measured."""


@dataclass(frozen=True)
class Claim:
    source: str
    entry: str
    published: str
    measured: str
    verdict: str


def check_claims(lab: Lab) -> list[Claim]:
    """Those about the entries that the project has."""
    claims = []
    for entry, published, check in _claims(lab):
        if is_tried(entry, lab) and (found := check(lab.results[entry])):
            measured, verdict = found
            if changes := departures(entry, lab):
                measured, verdict = f"{measured} (here {', '.join(changes)})", NOT_AS_PUBLISHED
            claims.append(Claim(PUBLISHED[entry].source, entry, published, measured, verdict))
    return claims


def judge(
    interval: tuple[float, float],
    least: float = -math.inf,
    most: float = math.inf,
    slack: float = 0,
) -> str:
    """Whether a figure is from `least` to `most`, give or take `slack`."""
    low, high = interval
    if low < least < high or low < most < high:
        return TOO_CLOSE
    if least - slack <= low and high <= most + slack:
        return HOLDS
    return FAILS if high < least - slack or low > most + slack else TOO_CLOSE


def _interval(metrics: Metrics, key: str) -> tuple[float, float]:
    return interval_of(metrics, key) or (metrics[key], metrics[key])


def _binomial(rate: float, games: float) -> tuple[float, float]:
    """Jeffreys's interval."""
    low, high = betaincinv(rate * games + 0.5, (1 - rate) * games + 0.5, [0.025, 0.975])
    return low, high


def _each_seed(check: Callable[[Result], tuple[str, bool | None]]) -> Check:
    """For a claim that is true or false of one seed. With None, that can't be told."""

    def over_seeds(result: Result) -> tuple[str, str]:
        seeds_by_text, verdicts = dict[str, list[str]](), set[str]()
        for seed in result.by_seed:
            text, holds = check(seed)
            seeds_by_text.setdefault(text, []).append(str(seed.record.params.get("seed")))
            verdicts.add(TOO_CLOSE if holds is None else HOLDS if holds else FAILS)
        texts = [
            f"{text} (seed{'s' * bool(seeds[1:])} {', '.join(seeds)})" if result.seeds > 1 else text
            for text, seeds in seeds_by_text.items()
        ]
        return "; ".join(texts), verdicts.pop() if len(verdicts) == 1 else PARTLY

    return over_seeds


def _claims(lab: Lab) -> list[tuple[str, str, Check]]:
    hardly = "After 100,000 games you can hardly beat it."
    return [
        ("positions", "There are 5,889 boards, not counting the empty one.", _boards),
        ("vi_classic", "Value iteration settles within 20 sweeps.", _settles),
        ("vi_classic", "It opens in a corner.", _answers([], "0268")),
        ("vi_classic", "It blocks every threat.", _blocks),
        (
            "vi_classic",
            "From cells 0, 1 and 4 it plays itself to a draw, a win and a draw.",
            _games,
        ),
        ("vi_harm", "It opens in the centre.", _answers([], "4")),
        ("vi_harm", "It answers a corner with the centre.", _answers(["0"], "4")),
        ("monte_carlo_classic", hardly, _unbeatable),
        ("sarsa_classic", hardly, _unbeatable),
        ("q_learning_classic", hardly, _unbeatable),
        ("random_forest_classic", "Random games teach a classifier to play.", _beats_chance(lab)),
        ("heuristic_classic", "The teacher's rules make and stop forks.", _unbeatable),
        ("mlp_classic", "It often picks occupied cells.", _picks_occupied_cells),
        ("mlp_classic", "On the test board .oo.o..xx it plays cell 6.", _passes_its_test),
        ("move_value_net", "It predicts the winner 70-75% of the time.", _accuracy(0.70)),
        ("cell_net", "Its top cell is the winner's 40% of the time.", _accuracy(0.40)),
        ("cell_net", "Its top four hold it 80-85% of the time.", _accuracy(0.80, "top_4")),
        ("pruning_classic", "Late in the game, pruning cuts winning moves.", _cuts_wins),
        (
            "pruning_classic",
            "Against plain MCTS it loses, winning 30-35%.",
            lambda r: _timed(lab, r),
        ),
        ("bias_classic", "Biasing the search with the net gains little.", _gains_little),
        ("opening_book", "The best first move is the very centre.", _opens_in_the_centre),
        ("opening_book", "That move wins about 52% of games.", _first_move_wins),
    ]


@_each_seed
def _boards(result: Result) -> tuple[str, bool]:
    loose, reachable = (int(result.metrics[f"boards/{key}"]) - 1 for key in ("loose", "reachable"))
    return f"{loose:,}, though games reach only {reachable:,}", loose == 5889


@_each_seed
def _settles(result: Result) -> tuple[str, bool | None]:
    changes = result.record.curves["train/largest_change"]
    last = max((sweep for sweep, change in changes if change > 1e-9), default=0)
    if last == changes[-1][0]:
        return f"still changing in sweep {last}, its last", False if last >= 20 else None
    return f"the last change is in sweep {last}", last <= 20


def _choice(result: Result, position: Position) -> str:
    return str(result.policy.view(position, None).move)


def _answers(before: list[str], claimed: str) -> Check:
    def check(result: Result) -> tuple[str, bool]:
        move = _choice(result, new_game(moves=before))
        return f"it plays cell {move}", move in claimed

    return _each_seed(check)


@_each_seed
def _games(result: Result) -> tuple[str, bool]:
    endings = []
    for position in map(new_game().play, "014"):
        while position.result is None:
            position = position.play(_choice(result, position))
        endings.append({"x": "X wins", "o": "O wins", "draw": "a draw"}[position.result])
    return ", ".join(endings), endings == ["a draw", "X wins", "a draw"]


@_each_seed
def _blocks(result: Result) -> tuple[str, bool]:
    threats = int(wins_and_blocks("tictactoe")[1].sum())
    missed = round(result.card["missed_block_rate"] * threats)
    return f"it misses {missed} of {threats} single threats", missed == 0


@_each_seed
def _unbeatable(result: Result) -> tuple[str, bool]:
    seats = [f"as {seat.upper()}" for seat in "xo" if result.card[f"worst_case_{seat}"] < 0]
    return f"it can be beaten {' and '.join(seats)}" if seats else "it can't be beaten", not seats


def _beats_chance(lab: Lab) -> Check:
    def check(result: Result) -> tuple[str, str]:
        metrics, key = result.metrics, "grade/optimal_move_rate"
        chance = lab.results["random"].metrics[key]
        lost = sum(metrics[f"grade/loss_rate_{seat}_vs_perfect"] for seat in "xo") / 2
        text = f"{percent(metrics, key)} optimal moves, where random play has {chance:.1%}"
        verdict = judge(_interval(metrics, key), least=(1 + chance) / 2)
        return f"{text}; it loses {share(lost)} of games to perfect play", verdict

    return check


def _picks_occupied_cells(result: Result) -> tuple[str, str]:
    metrics, key = result.metrics, "grade/illegal_pick_rate"
    return f"in {percent(metrics, key)} of positions", judge(_interval(metrics, key), least=OFTEN)


@_each_seed
def _passes_its_test(result: Result) -> tuple[str, bool]:
    cell = result.metrics["fit/published_test_cell"]
    return f"it plays cell {cell:.0f}", cell == 6


def _accuracy(published: float, name: str = "accuracy") -> Check:
    def check(result: Result) -> tuple[str, str]:
        metrics, key = result.metrics, f"fit/held_out_{name}"
        text = f"{percent(metrics, key)}, and {metrics[f'{key}_by_chance']:.1%} by chance"
        return text, judge(_interval(metrics, key), least=published, slack=TOLERANCE)

    return check


@_each_seed
def _cuts_wins(result: Result) -> tuple[str, bool]:
    without, guarded = (
        result.metrics[f"endgames/wins_pruned_{switch}_switch"] for switch in ("without", "with")
    )
    text = f"it cuts every win in {without:.1%} of won endgames, or {guarded:.1%} with the switch"
    return text, without > 0


def _timed(lab: Lab, result: Result) -> tuple[str, str] | None:
    untimed = f"at equal simulations it scores {percent(result.metrics, 'vs_mcts/score')}"
    for match in lab.against_mcts(result.name):
        figures = match.figures
        won = figures["wins"] / figures["games"]
        text = f"at {match.clock} a move it wins {won:.1%} and scores {percent(figures, 'score')}"
        loses = judge(_interval(figures, "score"), most=0.5)
        as_often = judge(_binomial(won, figures["games"]), 0.30, 0.35, TOLERANCE)
        verdict = (
            loses if loses == as_often else TOO_CLOSE if TOO_CLOSE in (loses, as_often) else PARTLY
        )
        return f"{text}; {untimed}", verdict
    return (
        (f"at equal time this needs `make bench`; {untimed}", NOT_TIMED)
        if lab.timed_matches
        else None
    )


def _gains_little(result: Result) -> tuple[str, str]:
    text = f"it scores {percent(result.metrics, 'vs_mcts/score')} at equal simulations"
    return text, judge(_interval(result.metrics, "vs_mcts/score"), most=LITTLE)


@_each_seed
def _opens_in_the_centre(result: Result) -> tuple[str, bool | None]:
    """The best move is in doubt unless it leads its rival by more than noise."""
    lines = pd.read_csv(result.folder / "lines.csv", dtype={"first": str, "reply": str})
    scores = lines[lines["reply"].isna()].set_index("first")["x_score"]
    lead = scores["44"] - scores.drop("44").max()
    # A game's score has a standard deviation of at most a half.
    is_clear = abs(lead) > 1.96 * math.sqrt(0.5 / result.record.params["games"])
    return f"the best is {scores.idxmax()}", bool(lead > 0) if is_clear else None


def _first_move_wins(result: Result) -> tuple[str, str]:
    wins, games = result.metrics["book/x_wins"], result.record.params["games"] * result.seeds
    low, high = _binomial(wins, games)
    text = percent({"wins": wins, "wins_low": low, "wins_high": high}, "wins")
    return f"{text} of simulated games", judge((low, high), 0.52, 0.52, TOLERANCE)
