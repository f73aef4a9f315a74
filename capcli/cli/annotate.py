"""capcli annotate"""

from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

from capcli.captioning.options import PromptOptions
from capcli.cli import flags
from capcli.cli.console import show
from capcli.cli.running import caption_settings, name_paths, reading_settings, run_and_report
from capcli.documents.options import OcrEngine, ReadOptions, check_ocr_available
from capcli.documents.pdf.tagging.parts import Replacing
from capcli.errors import UsageError
from capcli.models.source import DEFAULT_MODEL
from capcli.pipeline.inputs import Source, find_sources
from capcli.pipeline.jobs import DEFAULT_MEMORY_MEGABYTES, DEFAULT_TIMEOUT_SECONDS, Paper, Reading, WorkerLimits
from capcli.pipeline.loading import plan_model
from capcli.pipeline.steps import Captioning
from capcli.pipeline.store.out_folder import RESULTS
from capcli.pipeline.store.run import RunPlan, Steps
from capcli.records import document_id
from capcli.report.formats import Format
from capcli.runtime.options import Device, Precision, RunOptions, Runtime

Out = Annotated[
    Path, flags.option(flags.OUTPUT, "Where the copies go. Running again goes on where it stopped.", metavar="DIR")
]
Reviewed = Annotated[
    Path | None,
    flags.option(
        flags.OUTPUT,
        "Use the text in this file from the report or --format csv, and no model.",
        "--from",
        metavar="FILE",
    ),
]
Replace = Annotated[bool, flags.option(flags.OUTPUT, "Also write over alt text that a person wrote.", "--replace")]


def annotate(
    out: Out,
    paths: flags.Paths = None,
    reviewed: Reviewed = None,
    replace: Replace = False,
    output: flags.OutputFormat = Format.TABLE,
    overwrite: flags.Overwrite = False,
    password: flags.Password = None,
    ocr: flags.Ocr = OcrEngine.AUTO,
    model: flags.Model = DEFAULT_MODEL,
    runtime: flags.RuntimeChoice = Runtime.AUTO,
    device: flags.DeviceChoice = Device.AUTO,
    precision: flags.PrecisionChoice = Precision.AUTO,
    threads: flags.Threads = None,
    batch_size: flags.BatchSize = None,
    workers: flags.Workers = None,
    timeout: flags.Timeout = DEFAULT_TIMEOUT_SECONDS,
    max_memory: flags.MaxMemory = DEFAULT_MEMORY_MEGABYTES,
) -> None:
    """Copy PDFs, with alt text for their figures that a screen reader can read."""
    from capcli.files import refuse_to_replace
    from capcli.pipeline.annotating import Copies, describe_papers, take_texts
    from capcli.report.edits import read_review

    check_ocr_available(ocr)
    replacing = Replacing.ALL if replace else Replacing.OWN if reviewed else Replacing.NOTHING
    reading = Reading(ReadOptions(password=password, ocr=ocr), replacing=replacing)
    limits, names = WorkerLimits(workers, timeout, max_memory), name_paths(paths)
    sources, settings = find_sources(names, only_pdfs=True), reading_settings("annotate", reading)
    if reviewed:
        if model != DEFAULT_MODEL:
            raise UsageError("--from takes the text from a file, so --model does not go with it")
        reviewed = reviewed / RESULTS if reviewed.is_dir() else reviewed
        steps: Steps = partial(take_texts, reading=reading, limits=limits, given=read_review(reviewed), file=reviewed)
    else:
        plan = plan_model(model, RunOptions(runtime, device, precision, threads, batch_size))
        options = plan.prompt_options(PromptOptions(alt_text=plan.card.alt_text, only_alt_text=plan.card.alt_text))
        settings |= caption_settings(plan, options, [])
        if model == DEFAULT_MODEL:
            show("The default model's alt text names no trends, and can be wrong. --from takes reviewed text.")

        def steps(pending: Sequence[Source]) -> Generator[Paper]:
            captioning = Captioning(plan.for_papers(len(pending)).load, options, plan.device is Device.CUDA)
            return describe_papers(pending, reading, limits, captioning)

    settings |= {"--replace": replace, "--from": reviewed and f"a file with the hash {document_id(reviewed)}"}
    with closing(Copies(names, out, reading, limits, bool(reviewed))) as copies:
        inputs = [reviewed, *(Path(source.path) for source in sources)]
        refuse_to_replace([out / RESULTS, *map(copies.path, sources)], inputs)
        run_and_report(RunPlan(sources, settings, out, overwrite, copies=copies), steps, output)
