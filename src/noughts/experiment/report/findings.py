"""The report's opening: who is best, who can be beaten, and how."""

from collections import Counter
from collections.abc import Iterable, Iterator

from noughts.experiment.report.claims import Claim
from noughts.experiment.report.lab import NOT_MEASURED, Lab, percent
from noughts.runtime.text import share


def findings(lab: Lab, claims: list[Claim]) -> list[tuple[str, str]]:
    """A headline and its details for each."""
    verdicts = Counter(claim.verdict for claim in claims)
    tally = (
        f"Of {len(claims)} classic claims, {verdicts['holds']} hold and {verdicts['fails']} fail."
    )
    others = {
        "partly": "Held in part",
        "too close to call": "Too close to call",
        NOT_MEASURED: "Not measured",
    }
    rest = " ".join(f"{text}: {verdicts[key]}." for key, text in others.items() if verdicts[key])
    return [*_tictactoe(lab), *(_ultimate(lab) if lab.has_ultimate else []), (tally, rest)]


def _listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def _tictactoe(lab: Lab) -> Iterator[tuple[str, str]]:
    safe = [agent for agent in lab.agents if not agent.lost_games]
    beatable = [agent for agent in lab.agents if agent.lost_games]
    if safe:
        wins = {a.name: round(a.card["win_rate_x"] + a.card["win_rate_o"], 12) for a in safe}
        best, card = [name for name in wins if wins[name] == max(wins.values())], safe[0].card
        yield (
            f"Best at tic-tac-toe: {_listed(best)}.",
            f"No other agent that never loses beats random play as often: "
            f"{card['win_rate_x']:.1%} of games as X and {card['win_rate_o']:.1%} as O.",
        )
        yield (
            f"{len(safe)} of {len(lab.agents)} agents can't be beaten.",
            f"No opponent wins against {_listed(wins)}, in either seat.",
        )
    if beatable:
        strongest = max(beatable, key=lambda agent: agent.card["optimal_move_rate"])
        seat, moves = strongest.shortest_loss
        optimal = share(strongest.card["optimal_move_rate"])
        only_as_o = sum(list(agent.lost_games) == ["o"] for agent in beatable)
        yield (
            f"{len(beatable)} can be beaten, {only_as_o} of them only when playing O.",
            f"Even {strongest.name}, with {optimal} optimal moves, "
            f"loses as {seat.upper()} to the game {' '.join(moves)}. Each agent's card shows how.",
        )
    for tournament in lab.of_kind("tournament", ultimate=False):
        ranking = tournament.table("ranking.csv")
        winners = list(ranking.index[ranking["rank"] == 1])
        risky = [agent.name for agent in beatable if agent.name in winners]
        caveat = f" Scores reward beating the weak: {_listed(risky)} can lose." if risky else ""
        yield (
            f"Top of {tournament.name}: {_listed(winners)}.",
            f"The score is {ranking['score'].iloc[0]:.1%}, among {len(ranking)} players.{caveat}",
        )


def _ultimate(lab: Lab) -> Iterator[tuple[str, str]]:
    for tournament in lab.of_kind("tournament", ultimate=True):
        ranking = tournament.table("ranking.csv")
        first, second = ranking.index[:2]
        met = tournament.table("pairings.csv").reset_index().set_index(["a", "b"])
        row = met.loc[(first, second) if (first, second) in met.index else (second, first)]
        leads = row["score_low"] > 0.5 if row.name == (first, second) else row["score_high"] < 0.5
        yield (
            f"Top of {tournament.name} ({tournament.record.game}): {first}.",
            f"It beat the runner-up, {second}, by more than noise."
            if leads
            else f"Its games with the runner-up, {second}, show no lead beyond noise.",
        )
    timed = [
        f"{percent(m.figures, 'score')} in {m.game} at {m.clock}"
        for m in lab.against_mcts("champion")
    ]
    yield (
        "The champion against plain search, at equal time.",
        f"It scores {_listed(timed)}." if timed else f"This is {NOT_MEASURED}.",
    )
