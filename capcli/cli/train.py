"""capcli train"""

from pathlib import Path
from typing import Annotated

import typer

from capcli.cli import flags
from capcli.cli.console import show
from capcli.errors import UsageError
from capcli.runtime.options import Device

RECIPE, RUN = "Recipe", "Run"

RecipeName = Annotated[
    str | None,
    typer.Argument(
        metavar="RECIPE",
        help="A TOML file, or one of capnet-baseline, vit-bert, vit-roberta, vit-gpt2, vit-gpt2-384, vit-gpt2-ocr, "
        "personalized, quality-aware, captioner-small, evaluator and evaluator-small.",
    ),
]
Overrides = Annotated[
    list[str] | None, flags.option(RECIPE, "Change one key of the recipe. Repeatable.", "--set", metavar="KEY=VALUE")
]
Start = Annotated[
    str | None,
    flags.option(
        RECIPE, "Go on from this trained model, such as small. Without RECIPE, by its own.", "--from", metavar="MODEL"
    ),
]
Show = Annotated[bool, flags.option(RECIPE, "Print the recipe with all its keys, and train nothing.", "--show")]
Data = Annotated[Path | None, flags.option(RUN, "The data set, as `capcli dataset` makes it.", metavar="DIR")]
Out = Annotated[Path | None, flags.option(RUN, "Where the model goes. A stopped run resumes there.", metavar="DIR")]
Overwrite = Annotated[bool, flags.option(RUN, "Discard the run in --out, and start again.", "--overwrite")]
Minutes = Annotated[float | None, flags.option(RUN, "Stop after this long, with the best model so far.", metavar="N")]
Features = Annotated[
    Path | None, flags.option(RUN, "Cache a frozen encoder's features here, to share them between runs.", metavar="DIR")
]
DeviceChoice = Annotated[Device, flags.option(RUN, "Where to train.")]
Threads = Annotated[int | None, flags.option(RUN, "CPU threads in each process.", show_default="the cores")]


def train(
    recipe: RecipeName = None,
    start: Start = None,
    overrides: Overrides = None,
    show_recipe: Show = False,
    data: Data = None,
    out: Out = None,
    overwrite: Overwrite = False,
    minutes: Minutes = None,
    features: Features = None,
    device: DeviceChoice = Device.AUTO,
    threads: Threads = None,
) -> None:
    """Train a captioner or the quality evaluator."""
    from capcli_training.data.dataset import Dataset
    from capcli_training.recipes.reading import read_recipe, recipe_of
    from capcli_training.trainer.options import TrainOptions

    recipe = recipe or (start and recipe_of(start))
    if not recipe:
        raise UsageError("train needs a RECIPE, or --from MODEL")
    settings = read_recipe(recipe, [*([f"base={start}"] if start else []), *(overrides or ())])
    if show_recipe:
        print(settings.to_toml(), end="")
        return
    if data is None or out is None:
        raise UsageError("train needs --data DIR and --out DIR")
    options = TrainOptions(
        data=data, out=out, overwrite=overwrite, device=device, threads=threads, minutes=minutes, features=features
    )
    # A mistyped folder is reported before the seconds that torch takes to load.
    Dataset(data).splits()
    from capcli_training.trainer import run

    try:
        if result := run.train(recipe, settings, options):
            print(result)
    except KeyboardInterrupt:
        show("Interrupted. Run the command again (without --overwrite) to resume from the last saved step.")
        raise
