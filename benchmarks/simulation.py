"""How many wrong answers each scheduling rule serves, given facts that change at known rates."""

import math
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from harness import Result, report

from camayoc._knowledge.facts import confidence
from camayoc._knowledge.facts.belief import CheckHistory
from camayoc._knowledge.facts.scheduling import policy

HOUR, DAY = 3_600.0, 86_400.0
FACTS, DAYS, WARM_UP_DAYS, SEEDS = 240, 150, 60, 3
FASTEST, SLOWEST = 2 * DAY, 730 * DAY
CORRECTION = 6 * HOUR
"""From a refutation until the owner corrects the value and verifies it, which no rule pays for."""


class Scenario(NamedTuple):
    """Stated half-lives are off by a log-normal factor of this `spread`, or without one are all 3 days."""

    name: str
    spread: float | None
    per_tick: int = 5
    watched: bool = False


class Served(NamedTuple):
    """For each verified answer, its age in half-lives and whether it was wrong."""

    ages: np.ndarray
    wrong: np.ndarray
    asked: int
    checks: int

    def youngest(self, share: float) -> tuple[float, float]:
        """The shares usable and wrong, when the age limit is set to make `share` of all answers usable."""
        kept = self.wrong[np.argsort(self.ages, kind="stable")[: round(share * self.asked)]]
        return len(kept) / self.asked, kept.mean()


class World:
    """The truth, and the beliefs that the product's formulas form about it. Every rule meets one truth."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.chance = np.random.default_rng(seed)
        self.true_half_life = np.exp(self.chance.uniform(math.log(FASTEST), math.log(SLOWEST), FACTS))
        guessed = self.true_half_life * self.chance.lognormal(0, scenario.spread or 0, FACTS)
        self.noise = confidence.QUIET_NOISE if scenario.watched else confidence.LOUD_NOISE
        numbers = {name: np.zeros(FACTS) for name in ("confidence", "anchor", *CheckHistory._fields[:4])}
        self.claims = policy.Claims(
            iris=list(map(str, range(FACTS))),
            half_life=np.full(FACTS, 3 * DAY) if scenario.spread is None else guessed,
            polled=np.full(FACTS, not scenario.watched),
            **numbers,
            **{name: np.ones(FACTS) for name in ("cost", "consequence", "sources")},
            **{name: np.zeros(FACTS, bool) for name in ("verified", "refuted", "changed")},
        )
        self.rhythms = [CheckHistory()] * FACTS
        self.variance, self.corrected_at = np.zeros(FACTS), np.zeros(FACTS)
        self.wrong = np.zeros(FACTS, bool)

    def pass_an_hour(self, now: float) -> None:
        moved = self.chance.random(FACTS) > 2 ** (-HOUR / self.true_half_life)
        self.wrong |= moved
        self.claims.changed[moved & ~self.claims.polled] = True
        for fact in np.flatnonzero(self.corrected_at <= now):
            self.wrong[fact], self.corrected_at[fact] = False, math.inf
            self.claims.confidence[fact], self.claims.anchor[fact] = confidence.UNSTATED, now
            self.variance[fact] = confidence.FRESH_VARIANCE
            self.rhythms[fact] = self.rhythms[fact].inherited()
            self.check(fact, now)

    def check(self, fact: int, now: float) -> None:
        claims, holds = self.claims, not self.wrong[fact]
        age, half_life = now - claims.anchor[fact], claims.half_life[fact]
        variance = confidence.aged_variance(self.variance[fact], age, half_life)
        if not holds and claims.verified[fact]:
            variance, self.corrected_at[fact] = max(variance, confidence.FRESH_VARIANCE), now + CORRECTION
        prior = confidence.aged(claims.confidence[fact], age, half_life)
        belief, self.variance[fact] = confidence.updated(prior, variance, holds, self.noise)
        claims.confidence[fact] = belief if holds else min(belief, confidence.UNPROVEN)
        claims.anchor[fact], claims.changed[fact] = now, False
        claims.verified[fact], claims.refuted[fact] = holds, not holds
        rhythm = self.rhythms[fact] = self.rhythms[fact].after(now, "verified" if holds else "refuted", holds)
        claims.attempted[fact], claims.setbacks[fact], claims.changes[fact], claims.held[fact] = rhythm[:4]


def ours(claims: policy.Claims, now: float, per_tick: int) -> list[int]:
    return list(policy.choose(claims, now, policy.Budget(per_tick, 0), lambda _: True))


def round_robin(claims: policy.Claims, now: float, per_tick: int) -> list[int]:
    return [(int(now / HOUR) * per_tick + place) % FACTS for place in range(per_tick)]


def kens(claims: policy.Claims, now: float, per_tick: int) -> list[int]:
    doubt = 1 - confidence.aged(claims.confidence, now - claims.anchor, claims.half_life)
    return list(np.argsort(-doubt * claims.consequence / claims.cost, kind="stable")[:per_tick])


def simulate(rule: Callable[[policy.Claims, float, int], list[int]], scenario: Scenario) -> Served:
    """Each hour facts change, every fact is asked for, and then there is a tick."""
    ages, wrong, checks = [], [], 0
    for seed in range(SEEDS):
        world = World(scenario, seed)
        claims = world.claims
        for now in np.arange(HOUR, DAYS * DAY, HOUR):
            world.pass_an_hour(now)
            chosen = rule(claims, now, scenario.per_tick)
            if now > WARM_UP_DAYS * DAY:
                reread = ~claims.polled & (rule is ours)  # What `recall` does with a local file.
                offered = claims.verified & ~(reread & claims.changed)
                ages.append(np.where(reread, 0, (now - claims.anchor) / claims.half_life)[offered])
                wrong.append(world.wrong[offered])
                checks += len(chosen)
            for fact in chosen:
                world.check(fact, now)
    return Served(np.concatenate(ages), np.concatenate(wrong), len(ages) * FACTS, checks)


def compare(scenario: Scenario) -> list[Result]:
    mine = simulate(ours, scenario)
    usable, wrong = mine.youngest(np.count_nonzero(mine.ages <= 1) / mine.asked)
    results = []
    for name, rule in (("round-robin", round_robin), ("ken", kens)):
        other = simulate(rule, scenario)
        their_usable, their_wrong = other.youngest(usable)
        detail = (
            f"wrong {wrong:.2%} against {their_wrong:.2%}; usable {usable:.1%}, {their_usable:.1%}; "
            f"{mine.checks / other.checks:.0%} of the checks"
        )
        results.append(Result(f"{scenario.name}: against {name}", wrong / their_wrong, 1.0, detail))
    return results


SCENARIOS = (
    Scenario("Unwatched, default half-lives", None),
    Scenario("Unwatched, guessed half-lives", 1.0),
    Scenario("Unwatched, true half-lives", 0.0),
    Scenario("Unwatched, default, 12 a tick", None, per_tick=12),
    Scenario("Unwatched, true, 12 a tick", 0.0, per_tick=12),
    Scenario("Files, default half-lives", None, watched=True),
)

if __name__ == "__main__":
    rates = 1 / np.geomspace(FASTEST, SLOWEST, 10_000)
    best = np.sqrt(rates).mean() ** 2 / rates.mean()
    print(f"To first order, the best spacing for known rates gives {best:.2f}× round-robin's wrong answers.")
    sys.exit(report(result for scenario in SCENARIOS for result in compare(scenario)))
