"""How well an evaluator's ratings agree with a teacher's."""

import logging
import random
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from capcli.checking.contradictions import capped, contradicted
from capcli.checking.rater import Rater
from capcli.errors import UsageError
from capcli.pipeline.loading import EvaluatorPlan
from capcli.records import Figure
from capcli_training.data.dataset import Example
from capcli_training.data.entries import LEVELS, nearest_level
from capcli_training.evaluation.bootstrap import Estimate, Numbers, estimate, estimate_mean
from capcli_training.evaluation.options import AGREEMENT_METRICS
from capcli_training.evaluation.systems import Kind, Split
from capcli_training.progress import counted

LENGTH_BASELINE = "caption length"
START_WORDS = 3
MIN_FIGURES = 3

logger = logging.getLogger("capcli")


@dataclass(frozen=True, kw_only=True)
class Agreement:
    system: str
    kind: Kind
    metrics: Mapping[str, Estimate]
    confusion: Sequence[Sequence[int]]
    """A row for each of the teacher's levels, and a column for each of the system's."""
    ratings: Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class Agreements:
    dataset: str
    split: str
    figures: int
    papers: int
    teacher: Mapping[str, float]
    length_fitted_on: str
    systems: Sequence[Agreement]


def measure_agreement(split: Split, plans: Sequence[EvaluatorPlan]) -> Agreements:
    figures = _rated([each.figure for each in split.examples])
    if len(figures) < MIN_FIGURES or len({each.original_rating for each in figures}) == 1:
        raise UsageError(
            f"an evaluator is compared with ratings, and the {split.name} split has too few that differ: "
            "`capcli dataset label` adds them"
        )
    split.dataset.check_crops(figures)
    teachers = {entry.rated_by for entry in split.dataset.entries(split.name)}
    for plan in plans:
        if plan.model.source.identity in teachers:
            logger.warning("%s has given some of these ratings itself, so it agrees with them.", plan.model.source.name)
    training = _rated([entry.figure for entry in split.dataset.entries("train")])
    fitted_on, known = ("train", training) if len(training) >= MIN_FIGURES else (split.name, figures)
    return Agreements(
        dataset=str(split.dataset.folder),
        split=split.name,
        figures=len(figures),
        papers=len({each.document for each in figures}),
        teacher={each.id: each.original_rating or 0 for each in figures},
        length_fitted_on=fitted_on,
        systems=[
            *(_evaluator(plan, split, figures) for plan in plans),
            _agreement(LENGTH_BASELINE, Kind.LENGTH, figures, _by_length(known, figures), {}),
        ],
    )


def _rated(figures: Sequence[Figure]) -> list[Figure]:
    return [each for each in figures if each.original_rating and each.original_caption]


def _evaluator(plan: EvaluatorPlan, split: Split, figures: Sequence[Figure]) -> Agreement:
    rater, chance, name = plan.load(), random.Random(0), plan.model.source.name
    ratings, wins = [], {metric: list[tuple[bool, str]]() for metric in AGREEMENT_METRICS[2:]}
    for figure in counted(figures, f"figures rated by {name}"):
        caption, spoiled = figure.original_caption or "", {}
        if len(caption.split()) > START_WORDS:
            spoiled["over_start"] = " ".join(caption.split()[:START_WORDS])
        if others := [each for each in figures if each.document != figure.document]:
            spoiled["over_moved"] = chance.choice(others).original_caption or ""
        own, *worse = rater.rate(split.dataset.with_crop(figure), [caption, *spoiled.values()])
        ratings.append(own)
        for metric, rating in zip(spoiled, worse, strict=True):
            wins[metric].append((own > rating, figure.document))
    for example in counted([each for each in split.examples if each.rated_pair], f"pairs rated by {name}"):
        wins["over_worse"].append((_prefers_the_better(rater, split, example), example.figure.document))
    shares = {metric: estimate_mean(*zip(*each, strict=True)) for metric, each in wins.items() if each}
    return _agreement(name, Kind.MODEL, figures, np.array(ratings), shares)


def _prefers_the_better(rater: Rater, split: Split, example: Example) -> bool:
    """As `score` would rate them: where the data set has the figure's panels, a contradiction caps a rating."""
    assert example.rated_pair
    figure, texts = split.dataset.with_crop(example.figure), (example.rated_pair.better, example.rated_pair.worse)
    better, worse = map(capped, rater.rate(figure, texts), (contradicted(each, figure.panels or ()) for each in texts))
    return better > worse


def _by_length(known: Sequence[Figure], figures: Sequence[Figure]) -> Numbers:
    """A line through the ratings over the logarithm of the word count."""

    def inputs(some: Sequence[Figure]) -> Numbers:
        return np.array([[1, np.log1p(len((each.original_caption or "").split()))] for each in some])

    line = np.linalg.lstsq(inputs(known), np.array([each.original_rating for each in known], float))[0]
    ratings: Numbers = np.clip(inputs(figures) @ line, LEVELS[0], LEVELS[-1]).round(4)
    return ratings


def _agreement(
    name: str, kind: Kind, figures: Sequence[Figure], given: Numbers, others: Mapping[str, Estimate]
) -> Agreement:
    wanted, papers = np.array([each.original_rating for each in figures], float), [each.document for each in figures]
    wanted_levels, given_levels = (np.array(list(map(nearest_level, each))) for each in (wanted, given))
    # A draw in which all ratings are equal has no correlation, and counts as 0.
    with warnings.catch_warnings(action="ignore"):
        spearman = estimate(lambda rows: spearmanr(wanted[rows], given[rows]).statistic, papers)
        qwk = estimate(
            lambda rows: cohen_kappa_score(wanted_levels[rows], given_levels[rows], labels=LEVELS, weights="quadratic"),
            papers,
        )
    return Agreement(
        system=name,
        kind=kind,
        metrics={"spearman": spearman, "qwk": qwk, **others},
        confusion=confusion_matrix(wanted_levels, given_levels, labels=LEVELS).tolist(),
        ratings={figure.id: float(rating) for figure, rating in zip(figures, given, strict=True)},
    )
