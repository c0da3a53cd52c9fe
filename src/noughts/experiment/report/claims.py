"""Each published claim, beside what this run measured. No verdict is written down here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from noughts.evaluate.exact.grading import wins_and_blocks
from noughts.experiment.report.lab import NOT_MEASURED, Lab, Result, percent
from noughts.experiment.report.published import PUBLISHED
from noughts.experiment.summary import interval_of
from noughts.games.game import Position, new_game
from noughts.runtime.text import share

# A measured share this close to a published one counts as the same.
TOLERANCE = 0.03
OFTEN, LITTLE = 0.05, 0.55

Finding = tuple[str, bool | Literal["partly"] | None]
"""The figure, and whether the claim holds, if that can be told."""


@dataclass(frozen=True)
class Claim:
    entry: str
    published: str
    measured: str
    verdict: str


def check_claims(lab: Lab) -> list[Claim]:
    claims = []
    for entry, published, check in _claims(lab):
        result = lab.results.get(entry)
        differences = _differences(entry, result) if result else []
        measured, holds = check(result) if result and differences is not None else ("", None)
        if differences:
            measured += f" (not as published: {', '.join(differences)})"
        unsure = "too close to call" if measured and NOT_MEASURED not in measured else NOT_MEASURED
        verdict = {True: "holds", False: "fails", "partly": "partly", None: unsure}[holds]
        claims.append(Claim(entry, published, measured, verdict))
    return claims


def _differences(entry: str, result: Result) -> list[str] | None:
    """How an entry departs from its recipe, or None if it is something else of the same name."""
    family, settings = PUBLISHED[entry]
    params = result.record.params
    if result.record.family != family or any(
        params.get(key) != settings[key]
        for key in ("algorithm", "kind", "guide")
        if key in settings
    ):
        return None
    return [f"{key} is {params[key]}" for key in settings if params[key] != settings[key]]


def _claims(lab: Lab) -> list[tuple[str, str, Callable[[Result], Finding]]]:
    hardly = "After 100,000 games you can hardly beat it."
    return [
        ("positions", "There are 5,889 boards, not counting the empty one.", _boards),
        ("vi_classic", "Value iteration settles within 20 sweeps.", _settles),
        ("vi_classic", "It opens in a corner.", lambda r: _moves(r, [], "0268")),
        ("vi_classic", "It blocks every threat.", _blocks),
        (
            "vi_classic",
            "From cells 0, 1 and 4 it plays itself to a draw, a win and a draw.",
            _games,
        ),
        ("vi_harm", "It opens in the centre.", lambda r: _moves(r, [], "4")),
        ("vi_harm", "It answers a corner with the centre.", lambda r: _moves(r, ["0"], "4")),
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


def _boards(result: Result) -> Finding:
    loose, reachable = (int(result.metrics[f"boards/{key}"]) - 1 for key in ("loose", "reachable"))
    return f"{loose:,}, though games reach only {reachable:,}", loose == 5889


def _settles(result: Result) -> Finding:
    changes = result.record.curves["train/largest_change"]
    last = max((sweep for sweep, change in changes if change > 1e-9), default=0)
    if last == changes[-1][0]:
        return f"still changing in sweep {last}, its last", False if last >= 20 else None
    return f"the last change is in sweep {last}", last <= 20


def _choice(result: Result, position: Position) -> str:
    return str(result.policy.view(position, None).move)


def _moves(result: Result, before: list[str], claimed: str) -> Finding:
    move = _choice(result, new_game(moves=before))
    return f"it plays cell {move}", move in claimed


def _games(result: Result) -> Finding:
    endings = []
    for position in map(new_game().play, "014"):
        while position.result is None:
            position = position.play(_choice(result, position))
        endings.append({"x": "X wins", "o": "O wins", "draw": "a draw"}[position.result])
    return ", ".join(endings), endings == ["a draw", "X wins", "a draw"]


def _blocks(result: Result) -> Finding:
    threats = int(wins_and_blocks("tictactoe")[1].sum())
    missed = round(result.card["missed_block_rate"] * threats)
    return f"it misses {missed} of {threats} single threats", missed == 0


def _unbeatable(result: Result) -> Finding:
    games = [f"as {seat.upper()} to {' '.join(moves)}" for seat, moves in result.lost_games.items()]
    text = f"it loses {', and '.join(games)}" if games else "it can't be beaten"
    lost = [min(seed[f"grade/worst_case_{seat}"] for seat in "xo") < 0 for seed in result.by_seed]
    if len(lost) > 1:
        text += f"; {sum(lost)} of its {len(lost)} seeds can be beaten"
    return text, "partly" if 0 < sum(lost) < len(lost) else not any(lost)


def _beats_chance(lab: Lab) -> Callable[[Result], Finding]:
    def check(result: Result) -> Finding:
        learned, chance = (r.card["optimal_move_rate"] for r in (result, lab.results["random"]))
        lost = (result.card["loss_rate_x_vs_perfect"] + result.card["loss_rate_o_vs_perfect"]) / 2
        text = f"{share(learned)} optimal moves, where random play has {chance:.1%}"
        halfway = (1 + chance) / 2
        return f"{text}; it loses {share(lost)} of games to perfect play", learned > halfway

    return check


def _picks_occupied_cells(result: Result) -> Finding:
    key = "grade/illegal_pick_rate"
    return f"in {percent(result.metrics, key)} of positions", result.metrics[key] >= OFTEN


def _passes_its_test(result: Result) -> Finding:
    cell = result.by_seed[0]["fit/published_test_cell"]
    return f"it plays cell {cell:.0f}", cell == 6


def _accuracy(published: float, name: str = "accuracy") -> Callable[[Result], Finding]:
    def check(result: Result) -> Finding:
        metrics, key = result.metrics, f"fit/held_out_{name}"
        chance = metrics[f"{key}_by_chance"]
        return f"{percent(metrics, key)}, and {chance:.1%} by chance", (
            metrics[key] >= published - TOLERANCE
        )

    return check


def _cuts_wins(result: Result) -> Finding:
    without, guarded = (
        result.metrics[f"endgames/wins_pruned_{switch}_switch"] for switch in ("without", "with")
    )
    text = f"it cuts every win in {without:.1%} of won endgames, or {guarded:.1%} with the switch"
    return text, without > 0


def _timed(lab: Lab, result: Result) -> Finding:
    untimed = f"at equal simulations it scores {percent(result.metrics, 'vs_mcts/score')}"
    for match in lab.against_mcts(result.name):
        figures = match.figures
        won = figures["wins"] / figures["games"]
        text = f"at {match.clock} a move it wins {won:.1%} and scores {percent(figures, 'score')}"
        loses, as_often = figures["score_high"] < 0.5, abs(won - 0.325) <= 0.025 + TOLERANCE
        return f"{text}; {untimed}", "partly" if loses != as_often else loses
    return f"at equal time: {NOT_MEASURED}; {untimed}", None


def _gains_little(result: Result) -> Finding:
    text = f"it scores {percent(result.metrics, 'vs_mcts/score')} at equal simulations"
    low, high = interval_of(result.metrics, "vs_mcts/score") or (0, 1)
    return text, None if low <= LITTLE < high else high <= LITTLE


def _opens_in_the_centre(result: Result) -> Finding:
    move = f"{result.metrics['book/first_move']:02.0f}"
    return f"the best is {move}", move == "44"


def _first_move_wins(result: Result) -> Finding:
    wins = result.metrics["book/x_wins"]
    return f"{wins:.1%} of simulated games", abs(wins - 0.52) <= TOLERANCE
