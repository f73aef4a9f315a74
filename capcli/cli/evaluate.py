"""capcli eval"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from capcli.captioning.options import PromptOptions
from capcli.cli import flags
from capcli.cli.console import show
from capcli.cli.running import GATE_FAILED, interruptible
from capcli.errors import UsageError
from capcli.files import prepare_folder, refuse_to_replace, use_utf8
from capcli.models.card import Task
from capcli.models.source import DEFAULT_MODEL
from capcli.pipeline.loading import EvaluatorPlan, Plan, name_model, plan_evaluator, plan_model, plan_rating
from capcli.pipeline.options import Options
from capcli.runtime.options import RunOptions
from capcli_training.evaluation.options import AGREEMENT_METRICS, Grouping, Protocol, ReportFormat

if TYPE_CHECKING:
    from capcli_training.evaluation.report import Report
    from capcli_training.evaluation.systems import Split

COMPARED, TABLES, GATES = "What to compare", "Tables", "Gates"

DatasetFolder = Annotated[Path, typer.Argument(metavar="DATASET", help="A folder that `capcli dataset` has made.")]
Models = Annotated[
    list[str] | None,
    flags.option(
        COMPARED,
        "A captioner or an evaluator: a built-in name, a hub id, a folder or an API. Repeatable.",
        "--model",
        metavar="MODEL",
        show_default=f"CAPCLI_MODEL or {DEFAULT_MODEL}, without --predictions",
    ),
]
Predictions = Annotated[
    list[Path] | None,
    flags.option(COMPARED, "Ids and captions, as JSON, JSONL or CSV, or a run's folder. Repeatable.", metavar="FILE"),
]
SplitName = Annotated[str, flags.option(COMPARED, "The figures to use.", metavar="train|val|test")]
OutputFormat = Annotated[ReportFormat, flags.option(flags.OUTPUT, "How to print the scores.", "--format")]

ProtocolChoice = Annotated[Protocol, flags.option(TABLES, "scicap scores as the SciCap Challenge does, with labels.")]
By = Annotated[
    list[Grouping] | None,
    flags.option(TABLES, "Add a table by profile count or by the author's rating. Repeatable."),
]
Ablate = Annotated[
    bool, flags.option(TABLES, "Add a table of the inputs F, F+P, F+P+M, F+P+M+O and shuffled images.", "--ablate")
]
Floors = Annotated[
    list[str] | None,
    flags.option(GATES, "Fail under this score, as in rougeL=0.30. Repeatable.", "--min", metavar="METRIC=N"),
]
Baseline = Annotated[Path | None, flags.option(GATES, "Fail under the scores of this earlier JSON.", metavar="FILE")]
MaxDrop = Annotated[
    list[str] | None,
    flags.option(GATES, "How far under the baseline all metrics, or one, may be. Repeatable.", metavar="[METRIC=]N"),
]
MaxContradicted = Annotated[
    float | None,
    flags.option(
        GATES, "Fail if figures contradict more than this share of the captions.", metavar="SHARE", min=0, max=1
    ),
]
Out = Annotated[
    Path | None,
    flags.option(flags.OUTPUT, "Keep scores.json, summary.md, junit.xml and the captions here.", metavar="DIR"),
]


@flags.shared(*flags.WORDING, *flags.RATE, *flags.PLACE, "batch_size")
def evaluate(
    asked: Options,
    dataset: DatasetFolder,
    models: Models = None,
    predictions: Predictions = None,
    split: SplitName = "test",
    protocol: ProtocolChoice = Protocol.STANDARD,
    by: By = None,
    ablate: Ablate = False,
    floors: Floors = None,
    baseline: Baseline = None,
    max_drop: MaxDrop = None,
    max_contradicted: MaxContradicted = None,
    output: OutputFormat = ReportFormat.TABLE,
    out: Out = None,
) -> None:
    """Score captions against the authors', or an evaluator against a teacher, and gate a CI run on the result."""
    from capcli_training.data.dataset import name_split
    from capcli_training.evaluation.gates import Gates, judge_contradictions
    from capcli_training.evaluation.generation import ModelRunner
    from capcli_training.evaluation.systems import Split, read_predictions

    # Whatever can be wrong is found before a model runs for an hour.
    files, running, prompt = list(dict.fromkeys(predictions or [])), asked.running, asked.prompt
    figures = Split.read(dataset, name_split(split))
    plans = plan_models(models, files, prompt, running)
    if any(plan.card.task is Task.EVALUATOR for plan in plans):
        has_gates = baseline or max_drop or max_contradicted is not None
        if files or by or ablate or has_gates or asked.evaluator or prompt != PromptOptions():
            raise UsageError("an evaluator is compared with ratings: of the tables and gates, it takes only --min")
        evaluators = [plan_evaluator(plan.source.name, running) for plan in plans]
        _finish(_judge_evaluators(figures, evaluators, floors or [], out), output, out)
        return
    gates = Gates.parse(floors or [], baseline, max_drop or [])
    if max_contradicted is not None and all(each.figure.panels is None for each in figures.examples):
        raise UsageError("--max-contradicted needs a data set from `dataset build --panels`")
    given = [read_predictions(path, figures) for path in files]
    if ablate and not plans:
        raise UsageError("--ablate runs a model on fewer inputs, so it needs --model")
    rater = plan_rating(asked.evaluator, next(iter(plans), None), running.threads) if asked.rating else None
    from capcli_training.evaluation.caption_report import CaptionReport
    from capcli_training.evaluation.scores import Comparison, fingerprint

    comparison = Comparison(figures, dict.fromkeys(by or []), ablate)
    if gates.earlier:
        names = [*(plan.source.name for plan in plans), *(each.name for each in given)]
        gates.earlier.check_comparable(protocol, fingerprint(figures.examples), names)
    _prepare(out, [baseline, *files])
    with interruptible("The captions so far are kept" if out else None):
        for plan in plans:
            comparison.add_model(plan, ModelRunner(plan, figures.dataset, figures.examples, out), prompt)
        for system in given:
            comparison.add_predictions(system)
        scores = comparison.score(protocol, rater)
    _finish(CaptionReport(scores, [*gates.judge(scores), *judge_contradictions(scores, max_contradicted)]), output, out)


def plan_models(
    models: Sequence[str] | None, predictions: Sequence[Path], asked: PromptOptions, running: RunOptions
) -> list[Plan]:
    names = models or ([] if predictions else [name_model(None)])
    if not names and asked != PromptOptions():
        raise UsageError("the prompt's options need --model: they cannot change captions that are already written")
    plans = [plan_model(name, running) for name in dict.fromkeys(names)]
    for plan in plans:
        if plan.card.task is not Task.EVALUATOR:
            plan.prompt_options(asked)
    return plans


def _judge_evaluators(
    figures: "Split", plans: Sequence[EvaluatorPlan], floors: Sequence[str], out: Path | None
) -> "Report[Any]":
    from capcli_training.evaluation.agreement import measure_agreement
    from capcli_training.evaluation.agreement_report import AgreementReport
    from capcli_training.evaluation.gates import Gates, parse_limits

    gates = Gates(parse_limits("--min", floors, needs_metric=True, metrics=AGREEMENT_METRICS), None, {})
    _prepare(out, [])
    agreements = measure_agreement(figures, plans)
    return AgreementReport(agreements, gates.judge(agreements))


def _prepare(out: Path | None, inputs: Sequence[Path | None]) -> None:
    from capcli_training.evaluation.report import OUTPUTS, refuse_foreign_files

    if out:
        refuse_to_replace([out / name for name in OUTPUTS], inputs)
        refuse_foreign_files(out)
        prepare_folder(out)


def _finish(report: "Report[Any]", output: ReportFormat, out: Path | None) -> None:
    if output is not ReportFormat.TABLE:
        use_utf8(sys.stdout)
    print(report.text(output), end="", flush=True)
    if out:
        report.keep(out)
    for failure in report.failures:
        show(f"Gate failed: {failure.system}: {failure.message}")
    if report.failures:
        raise typer.Exit(GATE_FAILED)
