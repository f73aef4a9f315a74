"""capcli study"""

from pathlib import Path
from typing import Annotated

import typer

from capcli.cli import evaluate, flags
from capcli.cli.console import show
from capcli.cli.running import interruptible
from capcli.files import prepare_folder
from capcli.pipeline.options import Options
from capcli_training.evaluation.options import ReportFormat

DEFAULT_FIGURES = 30

app = typer.Typer(help="Have people rate captions without knowing who wrote them.", no_args_is_help=True)


@app.command()
@flags.shared("max_tokens", *flags.PLACE)
def create(
    asked: Options,
    dataset: evaluate.DatasetFolder,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The study's folder.")],
    models: evaluate.Models = None,
    predictions: evaluate.Predictions = None,
    split: evaluate.SplitName = "test",
    sample: Annotated[int, flags.option(evaluate.COMPARED, "How many figures.", metavar="N", min=1)] = DEFAULT_FIGURES,
    seed: Annotated[int, flags.option(evaluate.COMPARED, "Decides which figures, and the captions' order.")] = 0,
) -> None:
    """Write a page for rating the authors' and the models' captions blind, and its key."""
    from capcli_training.data.dataset import name_split
    from capcli_training.evaluation.generation import ModelRunner
    from capcli_training.evaluation.systems import Split, read_predictions
    from capcli_training.study.create import PAGE, check_study, choose_figures, write_study
    from capcli_training.study.key import KEY_FILE

    figures, files = Split.read(dataset, name_split(split)), list(dict.fromkeys(predictions or []))
    given = [read_predictions(path, figures) for path in files]
    plans = evaluate.plan_models(models, files, asked.prompt, asked.running)
    check_study(out, [*(plan.source.name for plan in plans), *(each.name for each in given)])
    examples = choose_figures(figures, given, sample, seed)
    prepare_folder(out)
    with interruptible("The captions so far are kept"):
        written = [ModelRunner(plan, figures.dataset, examples, out).system(asked.prompt) for plan in plans]
    key = write_study(out, figures.dataset, examples, [*written, *given], seed)
    show(f"{len(key.items)} captions of {len(examples)} figures. Send raters the page, and keep {out / KEY_FILE}.")
    print(out / PAGE)


@app.command()
def report(
    study: Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder, which holds its key.")],
    sheets: Annotated[list[Path], typer.Argument(metavar="SHEET...", help="The raters' sheets, or folders of them.")],
    output: evaluate.OutputFormat = ReportFormat.TABLE,
) -> None:
    """Merge the raters' sheets into means, intervals and agreement."""
    from capcli_training.study.key import Key
    from capcli_training.study.sheets import read_sheets

    key = Key.read(study)
    answers = read_sheets(sheets, key)
    from capcli_training.study.results import Results

    print(Results(key, answers).text(output), end="")
