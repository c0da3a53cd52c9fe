"""The report's opening: what this project found. Each finding holds for all of an entry's seeds."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from noughts.evaluate.learning import STEPS
from noughts.experiment.steps import unit_of
from noughts.report.claims import NOT_AS_PUBLISHED, Claim
from noughts.report.descriptions import describe
from noughts.report.lab import Lab, Result, percent


@dataclass(frozen=True)
class Finding:
    headline: str
    details: str
    game: list[str] | None = None


def findings(lab: Lab, claims: list[Claim]) -> list[Finding]:
    return [*_tictactoe(lab), *_tournaments(lab), *_ultimate(lab), *_tally(claims)]


def _listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def _tictactoe(lab: Lab) -> Iterator[Finding]:
    if not (agents := lab.trained):
        return
    best, safe = agents[0], [agent.name for agent in agents if agent.is_unbeatable]
    leaders = _listed(agent.name for agent in agents if agent.merit == best.merit)
    standing = "Of those that never lose, none" if safe else "None that is as safe"
    details = f"{standing} beats random play more often: {best.wins:.1%} of games."
    what = f"{describe(best)} " * (leaders == best.name)
    yield Finding(f"Best trained agent at tic-tac-toe: {leaders}.", what + details)
    yield Finding(
        f"{len(safe)} of {len(agents)} trained agents can't be beaten.",
        f"No opponent wins against {_listed(safe)}, in either seat, on any seed." if safe else "",
    )
    beatable = [agent for agent in agents if agent.weakest_seed.loss]
    if sampled := [a.name for a in agents if not a.is_unbeatable and a not in beatable]:
        details = f"No game found a loss for {_listed(sampled)}, but those grades are not exact."
        yield Finding("Some grades are sampled.", details)
    if lucky := [agent for agent in beatable if agent.unbeaten_seeds]:
        counts = (f"{a.name} on {a.seeds - a.unbeaten_seeds} of {a.seeds}" for a in lucky)
        yield Finding("It depends on the seed.", f"These can be beaten: {_listed(counts)}.")
    if beatable:
        yield _a_loss(max(beatable, key=lambda agent: agent.metrics["grade/optimal_move_rate"]))
    if quick := [
        a for a in agents if STEPS in a.metrics and unit_of(a.record) in ("games", "moves")
    ]:
        quick.sort(key=lambda agent: (unit_of(agent.record), agent.metrics[STEPS]))
        times = (f"{a.name} after {a.metrics[STEPS]:,.0f} {unit_of(a.record)}" for a in quick)
        yield Finding("Learning speed.", f"On average, no game beats {_listed(times)}.")


def _a_loss(agent: Result) -> Finding:
    seed = agent.weakest_seed
    seat, moves = seed.loss or ("", [])
    who = f"Its seed {seed.record.params['seed']}" if agent.seeds > 1 else "It"
    optimal = percent(agent.metrics, "grade/optimal_move_rate")
    how = "has no move, and forfeits" if seed.forfeits else "loses"
    details = (
        f"It plays {optimal} optimal moves. {who} {how} as {seat.upper()}{':' if moves else '.'}"
    )
    return Finding(f"Even {agent.name} can be beaten.", details, moves)


def _tournaments(lab: Lab) -> Iterator[Finding]:
    for tournament in lab.of_kind("tournament", ultimate=False):
        ranking = tournament.table("ranking.csv")
        winners = list(ranking.index[ranking["rank"] == 1])
        details = f"The score is {ranking['score'].iloc[0]:.1%}, among {len(ranking)} players."
        playing = [agent for agent in lab.agents if agent.name in ranking.index]
        if others := [agent for agent in playing[1:] if agent.name == winners[0]]:
            details += f" {winners[0]} is this: {describe(others[0])}"
        if playing and playing[0].name not in winners:
            details += (
                f" {playing[0].name} leads the leaderboard, which asks who never loses, and then "
                "who beats random play. A tournament pays for beating the other agents, whose "
                "mistakes are not random."
            )
        if any(agent.seeds > 1 for agent in playing):
            details += " Only each entry's first seed plays, so other seeds may rank otherwise."
        yield Finding(f"Top of the tournament {tournament.name}: {_listed(winners)}.", details)


def _ultimate(lab: Lab) -> Iterator[Finding]:
    for tournament in lab.of_kind("tournament", ultimate=True):
        ranking = tournament.table("ranking.csv")
        first, second = ranking.index[:2]
        met = tournament.table("pairings.csv").reset_index().set_index(["a", "b"])
        row = met.loc[(first, second) if (first, second) in met.index else (second, first)]
        leads = row["score_low"] > 0.5 if row.name == (first, second) else row["score_high"] < 0.5
        yield Finding(
            f"Top of the tournament {tournament.name} ({tournament.record.game}): {first}.",
            "It is the self-play agent that comes with Noughts. " * (first == "champion")
            + (
                f"It beat the runner-up, {second}, by more than noise."
                if leads
                else f"Its games with the runner-up, {second}, show no lead beyond noise."
            ),
        )
    for agent in lab.of_kind("agent", ultimate=True):
        if agent.record.family != "search":
            score = percent(agent.metrics, "vs_mcts/score")
            yield Finding(
                f"{agent.name} scores {score} against mcts in {agent.record.game}.",
                f"{describe(agent)} Here mcts has {agent.simulations:,} simulations a move.",
            )
    if matches := lab.against_mcts("champion"):
        timed = (f"{percent(m.figures, 'score')} in {m.game} at {m.clock}" for m in matches)
        yield Finding("The champion against mcts, at equal time.", f"It scores {_listed(timed)}.")


def _tally(claims: list[Claim]) -> Iterator[Finding]:
    verdicts = Counter(claim.verdict for claim in claims)
    changed = verdicts.pop(NOT_AS_PUBLISHED, 0)
    counts = [f"{verdict}: {count}" for verdict, count in verdicts.most_common()]
    aside = f" {changed} more are left out: their entries are not as published." * bool(changed)
    yield Finding(
        f"{verdicts.total()} published claims were checked.",
        f"{'; '.join(counts).capitalize()}.{aside}",
    )
