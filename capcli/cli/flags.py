"""Flags that several commands share, so that they are spelled and explained once."""

from collections.abc import Callable
from functools import update_wrapper
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from capcli.captioning.options import Length
from capcli.documents.options import OcrEngine
from capcli.pipeline.options import DEFAULTS, Options
from capcli.report.formats import Format, SummaryFormat
from capcli.runtime.options import Device, Precision, Runtime

READING, OUTPUT, PROMPT, MODEL, FOLDERS = "Reading", "Output", "Prompt", "Model", "Large runs"


def option(panel: str, help_text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel=panel, case_sensitive=False, **settings)


Paths = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="PATH...",
        help="PDFs, LaTeX and Word files, images and folders. - reads a list of paths from standard input.",
    ),
]


OutputFormat = Annotated[Format, option(OUTPUT, "How to print the records.", "--format")]
Summary = Annotated[SummaryFormat, option(OUTPUT, "How to print the result.", "--format")]
Out = Annotated[
    Path | None,
    option(
        OUTPUT, "Keep the records, crops and report.html here. Running again goes on where it stopped.", metavar="DIR"
    ),
]
Overwrite = Annotated[bool, option(OUTPUT, "Discard the run that --out holds, and start again.", "--overwrite")]


SHARED: dict[str, Any] = {
    "sources": Annotated[
        bool, option(READING, "In folders, take the main LaTeX files and Word files instead of the PDFs.", "--sources")
    ],
    "pages": Annotated[str | None, option(READING, "Only figures on these pages, such as 1,3-5,8-.", metavar="LIST")],
    "figures": Annotated[
        str | None, option(READING, "Only figures with these labels, such as 1,3-5,S2.", metavar="LIST")
    ],
    "password": Annotated[str | None, option(READING, "Opens locked PDFs.", envvar="CAPCLI_PASSWORD")],
    "context": Annotated[str | None, option(READING, "What a lone image is about. PDFs bring their own context.")],
    "ocr": Annotated[OcrEngine, option(READING, "Reads text that a PDF holds only as pixels.")],
    "inputs": Annotated[
        str | None,
        option(
            PROMPT, "Which of F (figure), P (paragraphs), M (mentions) and O (inner text) to use.", show_default="all"
        ),
    ],
    "profiles": Annotated[
        int | None, option(PROMPT, "How many captioned figures, 0 to 3, show the author's style.", show_default="3")
    ],
    "quality": Annotated[
        str | None,
        option(PROMPT, "The rubric's level to write for, or the model's own guess.", metavar="predicted|1..6"),
    ],
    "length": Annotated[
        Length | None,
        option(PROMPT, "About 12 words, or about 60.", show_default="as the author's other captions"),
    ],
    "candidates": Annotated[
        int, option(PROMPT, "Write up to 8 captions, and keep the one that agrees most with the rest.")
    ],
    "grounding": Annotated[
        bool | None,
        option(
            PROMPT,
            "Hold the text to what the paper and the figure bear out.",
            "--grounding/--no-grounding",
            show_default="where the model allows",
        ),
    ],
    "instructions": Annotated[
        str | None, option(PROMPT, "For a large model: a house style, or another language.", metavar="TEXT")
    ],
    "prompt_tokens": Annotated[
        int | None, option(PROMPT, "The prompt's token budget.", show_default="the model's own")
    ],
    "max_tokens": Annotated[
        int | None, option(PROMPT, "The most tokens in a caption.", show_default="96, or 512 for a large model")
    ],
    "model": Annotated[
        str | None,
        option(
            MODEL,
            "small, small-base, qwen, a hub id or a folder. Or an API: ollama:NAME, openai:NAME, gemini:NAME, "
            "anthropic:NAME or a URL.",
            show_default="CAPCLI_MODEL, or small",
        ),
    ],
    "evaluator": Annotated[
        str | None,
        option(MODEL, "A checkpoint or export that rates captions.", metavar="MODEL", show_default="the bundled one"),
    ],
    "rating": Annotated[
        bool, option(MODEL, "Rate the new captions and the authors' from 1 to 6.", "--rating/--no-rating")
    ],
    "runtime": Annotated[Runtime, option(MODEL, "What runs the model.")],
    "device": Annotated[Device, option(MODEL, "Where it runs.")],
    "precision": Annotated[Precision, option(MODEL, "auto is int8 for ONNX on a CPU, and bf16 on a GPU.")],
    "threads": Annotated[int | None, option(MODEL, "CPU threads for the model.", show_default="the cores available")],
    "batch_size": Annotated[int | None, option(MODEL, "Captions written at once.", show_default="8, or 32 on a GPU")],
    "workers": Annotated[int | None, option(FOLDERS, "Processes that read files.", show_default="the cores, up to 8")],
    "timeout": Annotated[float, option(FOLDERS, "Give up on a file after this long.", metavar="SECONDS")],
    "max_memory": Annotated[int, option(FOLDERS, "Give up on a file that needs more memory.", metavar="MB")],
    "ray": Annotated[str | None, option(FOLDERS, "Run on a Ray cluster.", metavar="auto|ADDRESS")],
    "style_from": Annotated[
        list[str] | None,
        option(PROMPT, "Take the style from this paper or folder instead. Repeatable.", metavar="PATH"),
    ],
    "alt_text": Annotated[bool, option(PROMPT, "Also describe each figure for a screen reader.", "--alt-text")],
    "suggest": Annotated[bool, option(OUTPUT, "Also write a new caption, with --model.", "--suggest")],
    "reviewed": Annotated[
        Path | None,
        option(
            OUTPUT,
            "Use the text in this file from the report or --format csv, and no model.",
            "--from",
            metavar="FILE",
        ),
    ],
    "approved": Annotated[bool, option(OUTPUT, "With --from, take only the texts that were approved.", "--approved")],
    "captions": Annotated[
        bool, option(OUTPUT, "In LaTeX and Word, also fill empty and placeholder captions.", "--captions")
    ],
    "replace": Annotated[bool, option(OUTPUT, "Also write over the texts that a person wrote.", "--replace")],
    "language": Annotated[
        str | None,
        option(OUTPUT, "The language that the PDFs are in, such as de or pt-BR.", "--lang", metavar="CODE"),
    ],
    "panels": Annotated[bool, option(READING, "Also read each figure's panels, axes, series and values.", "--panels")],
    "debug": Annotated[bool, option(OUTPUT, "Draw the boxes and what was read, under --out.", "--debug")],
}
"""By their names in `Options`, which has their defaults."""
READ = ("sources", "pages", "figures", "password", "ocr")
WORDING = (
    "inputs",
    "profiles",
    "quality",
    "length",
    "candidates",
    "grounding",
    "instructions",
    "prompt_tokens",
    "max_tokens",
)
RATE = ("rating", "evaluator")
PLACE = ("runtime", "device", "precision", "threads")
LIMITS = ("workers", "timeout", "max_memory")


def shared(*names: str, **own_defaults: object) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command these flags. It gets them as one `Options`, its first argument."""
    defaults = {name: DEFAULTS[name] for name in names} | own_defaults

    def with_flags(command: Callable[..., None]) -> Callable[..., None]:
        def run(**values: Any) -> None:
            command(Options.of(**{name: values.pop(name) for name in defaults}), **values)

        _, *own = signature(command).parameters.values()
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=SHARED[name])
            for name, default in defaults.items()
        ]
        update_wrapper(run, command)
        # Typer has no groups of options, and reads a command's flags from its signature.
        vars(run)["__signature__"] = Signature([*own, *added])
        return run

    return with_flags
