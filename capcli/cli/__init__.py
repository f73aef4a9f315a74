"""The command line. Commands import what they need when they run, so that --help stays quick."""

import io
import sys
from typing import Annotated

import typer

from capcli import __version__
from capcli.cli import annotate, bench, caption, dataset, doctor, evaluate, export, extract, score, study, train
from capcli.cli.console import show_error, show_notices
from capcli.errors import CapcliError, OutputError

app = typer.Typer(
    help="Find the figures in scientific PDFs and write their captions.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
app.command()(caption.caption)
app.command()(extract.extract)
app.command()(score.score)
app.command()(annotate.annotate)
app.add_typer(dataset.app, name="dataset")
app.command()(train.train)
app.command("eval")(evaluate.evaluate)
app.add_typer(study.app, name="study")
app.command()(export.export)
app.command()(bench.bench)
app.command()(doctor.doctor)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"capcli {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    show_notices()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console that cannot show a caption's Greek letters should still show the rest.
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="capcli")
    except CapcliError as error:
        show_error(error)
        sys.exit(error.exit_code)
    except OSError as error:
        show_error(f"{error.filename or 'cannot write the output'}: {error.strerror or error}")
        sys.exit(OutputError.exit_code)
