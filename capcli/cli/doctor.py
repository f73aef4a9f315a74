"""capcli doctor"""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from capcli.cli import flags
from capcli.errors import UnavailableError
from capcli.report.formats import SummaryFormat
from capcli.report.terminal import printable

Model = Annotated[
    str | None,
    flags.option(flags.MODEL, "Check this model too. An API gets one small request.", show_default="CAPCLI_MODEL"),
]


def doctor(model: Model = None, output: flags.Summary = SummaryFormat.TABLE) -> None:
    """Show what is installed and usable, and how to get the rest. Exits 4 if captioning cannot work."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from capcli.diagnosis import diagnose

    findings = diagnose(model)
    if output is SummaryFormat.TABLE:
        table = Table("Part", "State", Column("Details", overflow="fold"), box=None, pad_edge=False)
        for finding in findings:
            state = "[green]ok" if finding.usable else "[red]missing" if finding.required else "[yellow]no"
            table.add_row(finding.part, state, Text(printable(finding.details)))
        Console().print(table)
    elif output is SummaryFormat.JSON:
        print(json.dumps([asdict(finding) for finding in findings], indent=2))
    else:
        print(*(json.dumps(asdict(finding)) for finding in findings), sep="\n")
    if any(finding.required and not finding.usable for finding in findings):
        raise typer.Exit(UnavailableError.exit_code)
