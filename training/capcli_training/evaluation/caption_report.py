"""The tables of captions' scores."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

from capcli_training.data.entries import LEVELS
from capcli_training.evaluation.grids import Grid, estimate_cells, with_interval
from capcli_training.evaluation.options import HEADLINE, METRICS
from capcli_training.evaluation.report import Report
from capcli_training.evaluation.scores import Score, Scores

TITLES = {
    "inputs": "By the model's inputs: figure (F), paragraphs (P), mentions (M), inner text (O)",
    "profiles": "By the number of profile figures",
    "rating": "By the rating of the author's caption",
}
NAMES = {name: f"{name[:-1].upper()}-{name[-1]}" for name in METRICS}


@dataclass(frozen=True)
class CaptionReport(Report[Scores]):
    def grids(self) -> list[Grid]:
        scores = self.scores
        histograms = [_histograms(scores)] if scores.evaluator else []
        return [_overall(scores), _habits(scores), *histograms, *(_grouped(*table) for table in scores.tables.items())]

    def rows(self) -> list[Mapping[str, object]]:
        tables = {"all": self.scores.systems, **self.scores.tables}
        return [_flat(table, score) for table, scores in tables.items() for score in scores]


def _overall(scores: Scores) -> Grid:
    systems = scores.systems
    rows = [[NAMES[name], *(with_interval(each.metrics[name], ".3f") for each in systems)] for name in METRICS]
    rows += [
        ["Gain", *(with_interval(each.gain, "+.3f") if each.gain else "" for each in systems)],
        ["Words", *(f"{each.words:.1f}" for each in systems)],
        ["Missing", *(str(each.missing) for each in systems)],
    ]
    if scores.evaluator:
        rows.insert(
            -2, ["Quality", *(with_interval(each.quality.mean, ".2f") if each.quality else "" for each in systems)]
        )
    size = f"{scores.figures} figures of {scores.papers} papers"
    intervals = "In brackets: 95% intervals by paper." if scores.papers > 1 else "One paper gives no intervals."
    note = (
        f"{intervals} Gain: {NAMES[HEADLINE]} over the better copying baseline. "
        f"The authors' captions average {scores.author_words:.1f} words."
    )
    title = f"{scores.dataset}, {scores.split} split: {size}, {scores.protocol} protocol"
    return Grid(title, ["Metric", *(each.system for each in systems)], rows, note=note)


def _habits(scores: Scores) -> Grid:
    named = [*((each.system, each.habits) for each in scores.systems), ("the authors", scores.author_habits)]
    rows = [[name, *(f"{share:.1%}" for share in astuple(each) if share is not None)] for name, each in named if each]
    header = ["System", "Near copy of a profile", "An unsupported number", "A supported number"]
    header += ["Contradicted by the figure"] * (scores.author_habits.contradicted is not None)
    return Grid("Shares of the captions", header, rows)


def _histograms(scores: Scores) -> Grid:
    rated = [*((each.system, each.quality) for each in scores.systems), ("the authors", scores.author_quality)]
    rows = [[name, *map(str, each.histogram), with_interval(each.mean, ".2f")] for name, each in rated if each]
    return Grid(f"Captions at each level, as rated by {scores.evaluator}", ["System", *map(str, LEVELS), "Mean"], rows)


def _grouped(table: str, scores: Sequence[Score]) -> Grid:
    others = [name for name in METRICS if name != HEADLINE]
    header = [table.capitalize(), "System", "N", *(f"{name[0].upper()}-{name[-1]}" for name in others), NAMES[HEADLINE]]
    if is_rated := any(each.quality for each in scores):
        header.append("Q")
    rows = [
        [
            *(each.group or "", each.system, str(each.figures)),
            *(f"{each.metrics[name].value:.3f}".removeprefix("0") for name in others),
            with_interval(each.metrics[HEADLINE], ".3f").replace("0.", "."),
            *([f"{each.quality.mean.value:.2f}" if each.quality else ""] if is_rated else []),
        ]
        for each in scores
    ]
    return Grid(
        TITLES[table],
        header,
        rows,
        text_columns=2,
        note="N: figures. B: BLEU. R: ROUGE." + " Q: mean quality." * is_rated,
    )


def _flat(table: str, score: Score) -> dict[str, object]:
    row: dict[str, object] = {"table": table, "group": score.group, "system": score.system}
    row |= {"kind": score.kind.value, "figures": score.figures, "missing": score.missing, "words": score.words}
    for name, estimate in score.metrics.items():
        row |= estimate_cells(name, estimate)
    row |= estimate_cells("quality", score.quality.mean if score.quality else None)
    return row | {f"rated_{level}": score.quality.histogram[level - 1] if score.quality else None for level in LEVELS}
