"""A reading process: it takes one job after another on its standard input, until that closes."""

import os
import pickle
import sys
import threading
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import psutil

from capcli.captioning.prompt.profiles import nearest_profiles
from capcli.documents.identity import identify_document
from capcli.documents.opening import open_document
from capcli.documents.pdf.contents.crops import png_bytes
from capcli.errors import CapcliError, InputError, LimitError, OutputError
from capcli.panels.debug import draw_reading
from capcli.panels.reader import for_record, read_sheet
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Copying, Paper, Reading
from capcli.records import Figure

PARENT_CHECK_SECONDS = 1


def read_paper(source: Source, reading: Reading) -> Paper:
    with open_document(source.path, reading.options) as document:
        figures = document.figures
        survey = document.survey(reading.replacing) if reading.replacing else None
        debug_figures: dict[str, bytes] = {}

        @cache
        def complete(figure: Figure) -> Figure:
            return replace(document.complete(figure, crop=reading.crop, ocr=reading.inner_ocr), source=source.name)

        def with_panels(figure: Figure) -> Figure:
            whole = complete(figure)
            if not reading.panels or whole.panels is not None:
                return whole
            sheet = document.sheet(figure)
            panels = read_sheet(sheet, reading.options)
            if reading.debug:
                debug_figures[figure.id] = png_bytes(draw_reading(sheet, panels))
            return replace(whole, panels=for_record(panels, sheet))

        selected = [figure for figure in figures if reading.selection.holds(figure)]
        profiles = [nearest_profiles(figure, figures, reading.profiles) for figure in selected]
        return Paper(
            source,
            figures[0].document if figures else identify_document(Path(source.path)),
            tuple(map(with_panels, selected)),
            tuple(tuple(map(complete, each)) for each in profiles),
            tuple(document.debug_pages()) if reading.debug else (),
            clues={figure.id: document.clues(figure) for figure in selected if reading.clues},
            survey=survey,
            debug_figures=debug_figures,
            notices=document.notices,
            front_matter=document.front_matter(),
            unselected=tuple(figure for figure in figures if survey and not reading.selection.holds(figure)),
        )


def copy_paper(source: Source, job: Copying) -> Paper:
    try:
        tasks = job.writer.write(job.changes, job.options, job.copy)
        with job.copy.open("rb+") as file:
            os.fsync(file.fileno())
    except OSError as error:
        raise OutputError(f"cannot write the copy of {source.name}: {error.strerror or error}") from error
    return Paper(source, tasks=tasks)


def answer(source: Source, job: Reading | Copying) -> Paper | CapcliError:
    """An error that is not the file's fault comes back bare, and ends the run."""
    try:
        return copy_paper(source, job) if isinstance(job, Copying) else read_paper(source, job)
    except InputError as error:
        return Paper(source, error=type(error)(source.name, error.cause))
    except CapcliError as error:
        return error
    except MemoryError:
        return Paper(source, error=LimitError(source.name, "reading it ran out of memory"))
    except Exception as error:  # A fault that one odd file brings out must not cost the other files.
        return Paper(source, error=InputError(source.name, f"reading it failed ({type(error).__name__}: {error})"))


def exit_with(parent: psutil.Process) -> None:
    """A worker that hangs inside PDFium would never notice that its input has closed."""
    while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
        time.sleep(PARENT_CHECK_SECONDS)
    os._exit(1)


def serve() -> None:
    threading.Thread(target=exit_with, args=(psutil.Process(int(sys.argv[1])),), daemon=True).start()
    # Whatever a library prints must not land between the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    reply: object = "ready"
    while True:
        pickle.dump(reply, answers)
        answers.flush()
        try:
            reply = answer(*pickle.load(sys.stdin.buffer))
        except EOFError:
            return


if __name__ == "__main__":
    serve()
