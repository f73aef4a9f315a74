"""Merge the raters' answers into means, intervals and agreement."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Self

from nltk.metrics.agreement import AnnotationTask
from nltk.metrics.distance import interval_distance

from capcli_training.evaluation.bootstrap import Estimate, estimate_mean
from capcli_training.evaluation.grids import Grid, estimate_cells, render, to_csv, with_interval
from capcli_training.evaluation.options import ReportFormat
from capcli_training.study.key import AUTHOR, HIGHEST_SCORE, Key
from capcli_training.study.sheets import Answer

RESULTS_VERSION = 1
UNKNOWN_TYPE = "unknown"


@dataclass(frozen=True)
class Mean:
    system: str
    figures: int
    ratings: int
    mean: Estimate
    against_author: Estimate | None


@dataclass(frozen=True)
class Group:
    """What is known of all figures, or of those of one type."""

    systems: Sequence[Mean]
    agreement: float | None

    @classmethod
    def of(cls, answers: Sequence[Answer], systems: Sequence[str]) -> Self:
        means = [_mean(answers, system) for system in systems]
        return cls([each for each in means if each], _agreement(answers))


@dataclass(frozen=True)
class Results:
    key: Key
    answers: Sequence[Answer]

    def text(self, kind: ReportFormat) -> str:
        rated = [each for each in self.answers if each.rating is not None]
        overall = Group.of(rated, self.key.systems)
        types = {name: Group.of(answers, self.key.systems) for name, answers in _by_type(rated).items()}
        raters = _raters(rated)
        comments = [each for each in self.answers if each.comment]
        if kind is ReportFormat.JSON:
            results = {"version": RESULTS_VERSION, "study": self.key.study, "items": len(self.key.items)}
            results |= asdict(overall) | {"figure_types": {name: asdict(group) for name, group in types.items()}}
            results["raters"] = [
                {"rater": name, "ratings": len(each), "mean": fmean(each)} for name, each in raters.items()
            ]
            results["comments"] = [_comment(each) for each in comments]
            return json.dumps(results, indent=2) + "\n"
        if kind is ReportFormat.CSV:
            groups = [(None, overall), *types.items()]
            return to_csv([_flat(name, group, mean) for name, group in groups for mean in group.systems])
        header = ["System", "Figures", "Ratings", "Mean", "Against the author"]
        note = f"In brackets: 95% intervals by paper. Agreement (Krippendorff's alpha): {_alpha(overall)}."
        by_type = [[name, *_cells(mean), _alpha(group)] for name, group in types.items() for mean in group.systems]
        progress = [
            [name, f"{len(each)} of {len(self.key.items)}", f"{fmean(each):.2f}"] for name, each in raters.items()
        ]
        remarks = [[each.item.item, ", ".join(each.item.systems), each.rater, each.comment] for each in comments]
        grids = [
            Grid(f"Ratings from 1 to {HIGHEST_SCORE}", header, list(map(_cells, overall.systems)), note=note),
            Grid("By figure type", ["Type", *header, "Agreement"], by_type, text_columns=2),
            Grid("Raters", ["Rater", "Rated", "Mean"], progress),
            Grid("Comments", ["Item", "System", "Rater", "Comment"], remarks, text_columns=4),
        ]
        return render([grid for grid in grids if grid.rows], kind)


def _mean(answers: Sequence[Answer], system: str) -> Mean | None:
    """The difference is taken within one rater and figure, so that a strict rater who stops early does not move it."""
    own, authors = _ratings(answers, system), _ratings(answers, AUTHOR)
    if not own:
        return None
    papers = {each.item.figure: each.item.document for each in answers}

    def estimate(values: Mapping[tuple[str, str], float]) -> Estimate:
        return estimate_mean(list(values.values()), [papers[figure] for figure, _ in values])

    gaps = {pair: own[pair] - authors[pair] for pair in own if pair in authors and system != AUTHOR}
    return Mean(system, len({figure for figure, _ in own}), len(own), estimate(own), estimate(gaps) if gaps else None)


def _ratings(answers: Sequence[Answer], system: str) -> dict[tuple[str, str], float]:
    return {
        (each.item.figure, each.rater): each.rating for each in answers if each.rating and system in each.item.systems
    }


def _agreement(answers: Sequence[Answer]) -> float | None:
    """Krippendorff's alpha for an interval scale. It needs captions that were rated twice, and not all alike."""
    counts = Counter(each.item.item for each in answers)
    shared = [(each.rater, each.item.item, each.rating) for each in answers if counts[each.item.item] > 1]
    if len({rating for _, _, rating in shared}) < 2:
        return None
    return float(AnnotationTask(shared, interval_distance).alpha())


def _by_type(answers: Sequence[Answer]) -> dict[str, list[Answer]]:
    spellings: dict[str, str] = {}
    groups = defaultdict(list)
    for answer in sorted(answers, key=lambda each: each.item.item):
        name = answer.item.figure_type or UNKNOWN_TYPE
        groups[spellings.setdefault(name.casefold(), name)].append(answer)
    return dict(sorted(groups.items())) if set(groups) != {UNKNOWN_TYPE} else {}


def _raters(answers: Sequence[Answer]) -> dict[str, list[float]]:
    ratings = defaultdict(list)
    for answer in answers:
        ratings[answer.rater].append(answer.rating or 0)
    return ratings


def _alpha(group: Group) -> str:
    return "not known" if group.agreement is None else f"{group.agreement:.2f}"


def _cells(mean: Mean) -> list[str]:
    gap = with_interval(mean.against_author, "+.2f") if mean.against_author else ""
    return [mean.system, str(mean.figures), str(mean.ratings), with_interval(mean.mean, ".2f"), gap]


def _comment(answer: Answer) -> dict[str, object]:
    about = {"item": answer.item.item, "figure": answer.item.figure, "systems": answer.item.systems}
    return {**about, "rater": answer.rater, "rating": answer.rating, "comment": answer.comment}


def _flat(figure_type: str | None, group: Group, mean: Mean) -> dict[str, object]:
    row = {"version": RESULTS_VERSION, "figure_type": figure_type, "system": mean.system}
    estimates = estimate_cells("mean", mean.mean) | estimate_cells("against_author", mean.against_author)
    return {**row, "figures": mean.figures, "ratings": mean.ratings, **estimates, "agreement": group.agreement}
