"""Flags that several commands share, so that they are spelled and explained once."""

from pathlib import Path
from typing import Annotated, Any

import typer

from capcli.captioning.options import Length
from capcli.documents.options import OcrEngine
from capcli.report.formats import Format, SummaryFormat
from capcli.runtime.options import Device, Precision, Runtime

READING, OUTPUT, PROMPT, MODEL, FOLDERS = "Reading", "Output", "Prompt", "Model", "Large runs"


def option(panel: str, help_text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel=panel, **settings)


Paths = Annotated[
    list[str] | None,
    typer.Argument(metavar="PATH...", help="PDFs, images and folders. - reads a list of paths from standard input."),
]

Pages = Annotated[str | None, option(READING, "Only figures on these pages, such as 1,3-5,8-.", metavar="LIST")]
Figures = Annotated[str | None, option(READING, "Only figures with these labels, such as 1,3-5,S2.", metavar="LIST")]
Password = Annotated[str | None, option(READING, "Opens locked PDFs.", envvar="CAPCLI_PASSWORD")]
Context = Annotated[str | None, option(READING, "What a lone image is about. PDFs bring their own context.")]
Ocr = Annotated[OcrEngine, option(READING, "Reads text that a PDF holds only as pixels.", case_sensitive=False)]

OutputFormat = Annotated[Format, option(OUTPUT, "How to print the records.", "--format", case_sensitive=False)]
Summary = Annotated[SummaryFormat, option(OUTPUT, "How to print the result.", "--format", case_sensitive=False)]
Out = Annotated[
    Path | None,
    option(
        OUTPUT, "Keep the records, crops and report.html here. Running again goes on where it stopped.", metavar="DIR"
    ),
]
Overwrite = Annotated[bool, option(OUTPUT, "Discard the run that --out holds, and start again.", "--overwrite")]

Inputs = Annotated[
    str | None,
    option(PROMPT, "Which of F (figure), P (paragraphs), M (mentions) and O (inner text) to use.", show_default="all"),
]
Profiles = Annotated[
    int | None, option(PROMPT, "How many captioned figures, 0 to 3, show the author's style.", show_default="3")
]
Quality = Annotated[
    str | None,
    option(PROMPT, "For a quality-aware model: the level to write for, or its own guess.", metavar="predicted|1..6"),
]
LengthChoice = Annotated[
    Length | None,
    option(PROMPT, "About 12 words, or about 60.", case_sensitive=False, show_default="as the author's other captions"),
]
Candidates = Annotated[int, option(PROMPT, "Write up to 8 captions, and keep the one that agrees most with the rest.")]
Grounding = Annotated[
    bool, option(PROMPT, "Hold the text to what the paper and the figure bear out.", "--grounding/--no-grounding")
]
PromptTokens = Annotated[int | None, option(PROMPT, "The prompt's token budget.", show_default="the model's own")]
MaxTokens = Annotated[int, option(PROMPT, "The most tokens in a caption.")]

Model = Annotated[str, option(MODEL, "A built-in name (small, small-base, qwen), a hub id, a folder, or an API's URL.")]
Evaluator = Annotated[
    str | None,
    option(MODEL, "A checkpoint or export that rates captions.", metavar="MODEL", show_default="the bundled one"),
]
Rating = Annotated[bool, option(MODEL, "Rate the new captions and the authors' from 1 to 6.", "--rating/--no-rating")]
RuntimeChoice = Annotated[Runtime, option(MODEL, "What runs the model.", case_sensitive=False)]
DeviceChoice = Annotated[Device, option(MODEL, "Where it runs.", case_sensitive=False)]
PrecisionChoice = Annotated[
    Precision, option(MODEL, "auto is int8 for ONNX on a CPU, and bf16 on a GPU.", case_sensitive=False)
]
Threads = Annotated[int | None, option(MODEL, "CPU threads for the model.", show_default="the cores available")]
BatchSize = Annotated[int | None, option(MODEL, "Captions written at once.", show_default="8, or 32 on a GPU")]

Workers = Annotated[int | None, option(FOLDERS, "Processes that read files.", show_default="the cores, up to 8")]
Timeout = Annotated[float, option(FOLDERS, "Give up on a file after this long.", metavar="SECONDS")]
MaxMemory = Annotated[int, option(FOLDERS, "Give up on a file that needs more memory.", metavar="MB")]
Ray = Annotated[str | None, option(FOLDERS, "Run on a Ray cluster.", metavar="auto|ADDRESS")]
