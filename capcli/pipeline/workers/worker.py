"""A reading process: it takes one job after another on its standard input, until that closes.

Before each answer it sends counts of figures, as pairs of a stage and a number.
"""

import os
import pickle
import sys
import threading
import time
from collections.abc import Callable

import psutil

from capcli.errors import CapcliError, InputError, LimitError, OutputError
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Copying, Paper, Reading
from capcli.pipeline.reading import read_paper
from capcli.pipeline.tally import Stage

PARENT_CHECK_SECONDS = 1


def copy_paper(source: Source, job: Copying) -> Paper:
    try:
        tasks = job.writer.write(job.changes, job.options, job.copy)
        with job.copy.open("rb+") as file:
            os.fsync(file.fileno())
    except OSError as error:
        raise OutputError(f"cannot write the copy of {source.name}: {error.strerror or error}") from error
    return Paper(source, tasks=tasks)


def answer(source: Source, job: Reading | Copying, count: Callable[[Stage, int], None]) -> Paper | CapcliError:
    """An error that is not the file's fault comes back bare, and ends the run."""
    try:
        return copy_paper(source, job) if isinstance(job, Copying) else read_paper(source, job, count)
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

    def send(message: object) -> None:
        pickle.dump(message, answers)
        answers.flush()

    send("ready")
    while True:
        try:
            source, job = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        send(answer(source, job, lambda stage, figures: send((stage, figures))))


if __name__ == "__main__":
    serve()
