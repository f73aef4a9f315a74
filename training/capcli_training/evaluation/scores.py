"""Score systems on a split: in all, beside the copying baselines, and in the groups of the papers' tables."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from capcli.captioning.options import PREDICTED, PromptOptions
from capcli.errors import UsageError
from capcli.models.card import Task
from capcli.pipeline.loading import EvaluatorPlan, Plan
from capcli.text.labels import strip_label
from capcli_training.data.dataset import Example
from capcli_training.data.entries import nearest_level
from capcli_training.evaluation.bootstrap import Estimate, estimate_mean
from capcli_training.evaluation.generation import ModelRunner
from capcli_training.evaluation.habits import Habits
from capcli_training.evaluation.metrics import Measures
from capcli_training.evaluation.options import HEADLINE, Grouping, Protocol
from capcli_training.evaluation.quality import Quality, Ratings, rate_systems
from capcli_training.evaluation.systems import Kind, Split, System, copying_systems

ABLATIONS = ("F", "F+P", "F+P+M", "F+P+M+O")
SHUFFLED = "shuffled F"
QUALITIES = {"Predicted-Q": PREDICTED, "Forced-Q6": "6"}
ABLATION, UNRATED = "inputs", "unrated"

logger = logging.getLogger("capcli")


@dataclass(frozen=True, kw_only=True)
class Score:
    system: str
    kind: Kind
    group: str | None
    figures: int
    missing: int
    words: float
    metrics: Mapping[str, Estimate]
    gain: Estimate | None = None
    """ROUGE-L less that of the better copying baseline, paired."""
    habits: Habits | None = None
    quality: Quality | None
    settings: Mapping[str, str | int | None]


@dataclass(frozen=True, kw_only=True)
class Scores:
    dataset: str
    split: str
    protocol: Protocol
    references: str
    figures: int
    papers: int
    author_words: float
    author_habits: Habits
    evaluator: str | None
    author_quality: Quality | None
    systems: Sequence[Score]
    tables: Mapping[str, Sequence[Score]]
    """By what their groups differ in: inputs, profiles or rating."""


@dataclass
class Comparison:
    """The captions that the asked tables need."""

    split: Split
    groupings: Collection[Grouping]
    ablate: bool
    systems: list[System] = field(default_factory=list)
    _by_rating: list[System] = field(default_factory=list)
    _ablated: list[tuple[str, System]] = field(default_factory=list)

    def __post_init__(self) -> None:
        if Grouping.RATING in self.groupings and not any(each.figure.original_rating for each in self.split.examples):
            raise UsageError(
                f"--by rating needs ratings, and the {self.split.name} split has none: `capcli dataset label` adds them"
            )

    def add_predictions(self, system: System) -> None:
        if missing := [each.figure.id for each in self.split.examples if not system.caption(each)]:
            message = "%s: the caption is missing for %d of %d figures, such as %s. Those count as empty."
            logger.warning(message, system.name, len(missing), len(self.split.examples), missing[0])
        self.systems.append(system)
        self._by_rating.append(system)

    def add_model(self, plan: Plan, runner: ModelRunner, options: PromptOptions) -> None:
        self.systems.append(runner.system(options))
        if Grouping.RATING in self.groupings and plan.card.task is Task.QUALITY_AWARE:
            for title, quality in QUALITIES.items():
                system = runner.system(replace(options, quality=quality))
                self._by_rating.append(replace(system, name=f"{system.name}, {title}"))
        else:
            self._by_rating.append(self.systems[-1])
        if self.ablate:
            if len(plan.card.inputs) < len(ABLATIONS):
                logger.warning("%s was trained on %s only.", plan.source.name, "+".join(plan.card.inputs))
            self._ablated += [(inputs, runner.system(replace(options, inputs=inputs))) for inputs in ABLATIONS]
            if shuffled := runner.with_shuffled_images():
                self._ablated.append((SHUFFLED, shuffled.system(replace(options, inputs=ABLATIONS[-1]))))

    def score(self, protocol: Protocol, evaluator: EvaluatorPlan | None) -> Scores:
        examples, rater = self.split.examples, evaluator and evaluator.try_to_load()
        compared = [*self.systems, *self._by_rating, *(system for _, system in self._ablated)]
        ratings = rate_systems(rater, self.split, compared) if rater else {}
        scorer, copying = _Scorer(examples, protocol, ratings), copying_systems(examples)
        authors = [each.figure.original_caption or "" for each in examples]
        best = max((scorer.measures(each).averaged[HEADLINE] for each in copying), key=sum)
        overall = []
        for system in self.systems:
            measures = scorer.measures(system)
            gain = estimate_mean((measures.averaged[HEADLINE] - best).tolist(), measures.papers)
            habits = Habits.of(examples, [strip_label(system.caption(each)) for each in examples])
            overall.append(replace(scorer.score(system), gain=gain, habits=habits))
        tables = {ABLATION: [scorer.score(system, inputs) for inputs, system in self._ablated]} if self.ablate else {}
        for grouping in self.groupings:
            systems = [*(self._by_rating if grouping is Grouping.RATING else self.systems), *copying]
            groups = _groups(examples, grouping)
            tables[grouping.value] = [scorer.score(each, *group) for group in groups for each in systems]
        return Scores(
            dataset=str(self.split.dataset.folder),
            split=self.split.name,
            protocol=protocol,
            references=fingerprint(examples),
            figures=len(examples),
            papers=len({each.figure.document for each in examples}),
            author_words=_mean_words(authors),
            author_habits=Habits.of(examples, authors),
            evaluator=evaluator.model.source.name if evaluator and rater else None,
            author_quality=Quality.of(examples, authors, ratings) if rater else None,
            systems=[*overall, *map(scorer.score, copying)],
            tables=tables,
        )


def fingerprint(examples: Sequence[Example]) -> str:
    """The same for two runs only if they are scored against the same captions."""
    references = sorted((each.figure.id, each.figure.original_caption) for each in examples)
    return hashlib.sha256(ascii(references).encode()).hexdigest()[:16]


class _Scorer:
    def __init__(self, examples: Sequence[Example], protocol: Protocol, ratings: Ratings) -> None:
        self._examples, self._protocol, self._ratings = examples, protocol, ratings
        self._measures: dict[tuple[str, ...], Measures] = {}

    def measures(self, system: System) -> Measures:
        captions = tuple(map(system.caption, self._examples))
        if captions not in self._measures:
            self._measures[captions] = Measures.take(self._examples, captions, self._protocol)
        return self._measures[captions]

    def score(self, system: System, group: str | None = None, places: Sequence[int] = ()) -> Score:
        places = places or range(len(self._examples))
        examples = [self._examples[place] for place in places]
        captions, is_rated = list(map(system.caption, examples)), self._ratings and system.kind is not Kind.COPYING
        return Score(
            system=system.name,
            kind=system.kind,
            group=group,
            figures=len(captions),
            missing=captions.count(""),
            words=_mean_words(captions),
            metrics=self.measures(system).estimates(places),
            quality=Quality.of(examples, captions, self._ratings) if is_rated else None,
            settings=system.settings,
        )


def _groups(examples: Sequence[Example], grouping: Grouping) -> list[tuple[str, list[int]]]:
    groups = defaultdict(list)
    for place, example in enumerate(examples):
        rating = example.figure.original_rating
        level = str(nearest_level(rating)) if rating else UNRATED
        groups[level if grouping is Grouping.RATING else str(len(example.profiles))].append(place)
    return sorted(groups.items())


def _mean_words(captions: Sequence[str]) -> float:
    return fmean(len(strip_label(caption).split()) for caption in captions)
