"""A seeded world of failure mechanisms with made-up names, and an oracle that knows it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from causalops.engine.values import BUILTIN_ACTIONS

Floats = NDArray[np.float64]
NOW = 1_767_268_800.0
YEAR_SECONDS = 365 * 86_400


@dataclass(frozen=True)
class Shape:
    families: int = 4
    family_size: int = 3
    symptoms_per_family: int = 3
    conditions_per_mechanism: int = 2
    recorded: tuple[float, float] = (0.5, 0.7)
    # How often a sign shows up in an incident that it has nothing to do with.
    stray_rate: float = 0.03
    # Look-alikes draw their conditions from one pool, so that a condition means different things in each
    # family.
    shared_conditions: bool = False
    noise_tags: int = 24
    noise_rate: float = 0.12
    one_off_tag_rate: float = 0.0
    metrics: int = 3
    # The spread of mechanisms' metrics within a family, in units of one reading's noise.
    metric_signal: float = 0.4
    services: int = 6
    service_signal: float = 0.2
    release_signal: float = 0.5
    actions: int = 9
    team_actions: int = 0
    fixes: int = 1
    fix_chance: tuple[float, float] = (0.8, 0.95)
    spoiled_share: float = 0.4
    spoiler_rate: float = 0.35
    # Whether another action works when the fix is spoiled.
    fallback: bool = True
    causes_missing: float = 0.3
    causes_wrong: float = 0.05
    cause_spellings: int = 1
    synonyms: int = 1
    in_text: bool = False
    # How often responders think of the right fix at each step, instead of following habit.
    insight: float = 0.2
    patience: int = 4
    changed_share: float = 0.0
    changed_years_ago: float = 8 / 12
    years: float = 2.0
    popularity_skew: float = 0.4


@dataclass(frozen=True)
class Sighting:
    """What happened, and what could be seen of it."""

    mechanism: int
    spoiled: bool
    time: float
    signs: NDArray[np.bool_]
    service: int
    released: bool
    metrics: Floats


def made_up_words(random: np.random.Generator) -> Iterator[str]:
    used = set()
    while True:
        word = "".join(random.choice(list(letters)) for letters in ("bdfgklmnprtvz", "aiou") * 3) + "k"
        if word not in used:
            used.add(word)
            yield word


class World:
    def __init__(self, shape: Shape, seed: int) -> None:
        self.shape = shape
        random = np.random.default_rng([seed, 0])
        self.mechanisms = count = shape.families * shape.family_size
        self.family = np.arange(count) // shape.family_size
        popularity = np.exp(random.normal(0, shape.popularity_skew, count))
        self.popularity = popularity / popularity.sum()
        self._lay_out_signs(random)
        home = np.eye(shape.services)[
            (np.arange(count) + random.integers(shape.services, size=shape.families)[self.family])
            % shape.services
        ]
        self.service_rates = shape.service_signal * home + (1 - shape.service_signal) / shape.services
        self.release_rates = 0.5 + shape.release_signal * 0.5 * random.permutation(np.resize([-1, 1], count))
        self.metric_means = random.normal(0, 1, (shape.families, shape.metrics))[self.family]
        self.metric_means += random.normal(0, shape.metric_signal, (count, shape.metrics))
        self._name_things(random)
        self._lay_out_outcomes(random)

    def _lay_out_signs(self, random: np.random.Generator) -> None:
        shape, count = self.shape, self.mechanisms
        self.symptom_count = shape.families * shape.symptoms_per_family
        per = shape.conditions_per_mechanism
        pool = 2 * per * shape.family_size if shape.shared_conditions else per * count
        spoilers = max(1, round(count * shape.spoiled_share))
        first_spoiler = self.symptom_count + pool
        # Mechanisms, by whether the spoiler holds, by signs.
        rates = np.full((count, 2, first_spoiler + spoilers + shape.noise_tags), float(shape.stray_rate))
        rates[:, :, first_spoiler + spoilers :] = shape.noise_rate * random.uniform(
            0.4, 1.6, shape.noise_tags
        )
        draws = [random.permutation(pool) for _ in range(shape.families)]
        for mechanism, family in enumerate(self.family):
            own = np.arange(per) + per * mechanism
            if shape.shared_conditions:
                own = draws[family][np.arange(per) + per * (mechanism % shape.family_size)]
            rates[mechanism, :, self.symptom_count + own] = random.uniform(*shape.recorded, (per, 1))
            rates[
                mechanism, :, family * shape.symptoms_per_family : (family + 1) * shape.symptoms_per_family
            ] = 0.8
        chosen = random.permutation(count)[: round(count * shape.spoiled_share)]
        self.spoiler_of = {int(mechanism): first_spoiler + index for index, mechanism in enumerate(chosen)}
        self.spoiler_rates = np.isin(np.arange(count), chosen) * shape.spoiler_rate
        rates[:, :, first_spoiler : first_spoiler + spoilers] = 0.1
        for mechanism, sign in self.spoiler_of.items():
            rates[mechanism, :, sign] = 0.001, 0.9
        self.sign_rates = rates

    def _name_things(self, random: np.random.Generator) -> None:
        shape, words = self.shape, made_up_words(random)

        def phrases(count: int) -> list[str]:
            return [f"{next(words)} {next(words)}" for _ in range(count)]

        self.sign_names = [phrases(shape.synonyms) for _ in range(self.sign_rates.shape[2])]
        self.cause_names = [phrases(shape.cause_spellings) for _ in range(self.mechanisms)]
        self.service_names = [next(words) for _ in range(shape.services)]
        self.metric_names = [next(words) for _ in range(shape.metrics)]
        self.filler = [next(words) for _ in range(300)]
        self.team_actions = [next(words) for _ in range(shape.team_actions)]
        self.actions = [*BUILTIN_ACTIONS[: shape.actions], *self.team_actions]

    def _lay_out_outcomes(self, random: np.random.Generator) -> None:
        shape, actions = self.shape, len(self.actions)
        self.habits = 0.6 ** np.argsort(np.argsort(np.arange(actions) + random.normal(0, 1.5, actions)))
        # Before and after the change, by mechanism, by whether spoiled, by action, by outcome.
        table = np.zeros((2, self.mechanisms, 2, actions, 3))
        changed = random.permutation(self.mechanisms)[: round(self.mechanisms * shape.changed_share)]
        orders = [random.permutation(actions) for _ in range(shape.families)]
        for mechanism, family in enumerate(self.family):
            # Look-alikes have different fixes.
            fix = orders[family][mechanism % shape.family_size % actions]
            palliative, fallback, successor, *others = random.permutation(np.delete(np.arange(actions), fix))
            table[:, mechanism, :, :, :2] = random.uniform(0.02, 0.08, (actions, 2))
            table[:, mechanism, :, palliative, :2] = 0.08, random.uniform(0.6, 0.8)
            for other in others[: shape.fixes - 1]:
                table[:, mechanism, :, other, :2] = random.uniform(0.5, 0.8), 0.05
            for era, action in enumerate((fix, successor if mechanism in changed else fix)):
                table[era, mechanism, 0, action, :2] = random.uniform(*shape.fix_chance), 0.03
            if shape.fallback:
                table[:, mechanism, 1, fallback, :2] = random.uniform(0.7, 0.85), 0.05
            if mechanism not in changed:
                table[1, mechanism] = table[0, mechanism]
        table[..., 2] = 1 - table.sum(axis=-1)
        self._outcomes = table

    def draw(self, random: np.random.Generator, time: float, among: Sequence[int] = ()) -> Sighting:
        weights = self.popularity * (np.isin(np.arange(self.mechanisms), among) if len(among) else 1)
        mechanism = pick(random, weights)
        spoiled = bool(random.random() < self.spoiler_rates[mechanism])
        rates = self.sign_rates[mechanism, int(spoiled)]
        return Sighting(
            mechanism,
            spoiled,
            time,
            signs=random.random(len(rates)) < rates,
            service=pick(random, self.service_rates[mechanism]),
            released=bool(random.random() < self.release_rates[mechanism]),
            metrics=self.metric_means[mechanism] + random.normal(size=self.shape.metrics),
        )

    def _era(self, time: float) -> Floats:
        return self._outcomes[int(time >= NOW - self.shape.changed_years_ago * YEAR_SECONDS)]

    def truth(self, sighting: Sighting) -> Floats:
        """Actions by outcomes."""
        return self._era(sighting.time)[sighting.mechanism, int(sighting.spoiled)]

    def diagnose(self, sighting: Sighting) -> Floats:
        """Mechanisms by whether spoiled: the probability, from what can be seen."""
        likelihood = np.where(sighting.signs, self.sign_rates, 1 - self.sign_rates).prod(axis=2)
        likelihood *= np.column_stack([1 - self.spoiler_rates, self.spoiler_rates])
        seen = self.popularity * self.service_rates[:, sighting.service]
        seen *= self.release_rates if sighting.released else 1 - self.release_rates
        seen *= np.exp(-0.5 * ((sighting.metrics - self.metric_means) ** 2).sum(axis=1))
        likelihood *= seen[:, None]
        return likelihood / likelihood.sum()

    def oracle(self, sighting: Sighting, tried: Sequence[tuple[int, int]] = ()) -> Floats:
        """Each action's chance of success, for one who knows the world but sees only the incident."""
        outcomes, likelihood = self._era(sighting.time), self.diagnose(sighting)
        for action, outcome in tried:
            likelihood *= outcomes[:, :, action, outcome]
        return np.einsum("ms,msa->a", likelihood / likelihood.sum(), outcomes[..., 0])

    def respond(self, random: np.random.Generator, sighting: Sighting) -> list[tuple[int, int]]:
        """Responders try their habits first, and stop at the first success or when they run out of
        patience.
        """
        truth, habits = self.truth(sighting), self.habits.copy()
        tried = []
        for _ in range(self.shape.patience):
            action = int(truth[:, 0].argmax())
            if not habits[action] or random.random() >= self.shape.insight:
                action = pick(random, habits)
            habits[action] = 0
            tried.append((action, pick(random, truth[action])))
            if tried[-1][1] == 0:
                break
        return tried


def pick(random: np.random.Generator, weights: np.ndarray) -> int:
    running = weights.cumsum()
    return int(running.searchsorted(random.random() * running[-1], side="right"))
