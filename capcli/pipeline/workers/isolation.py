"""Read files in a process of their own, so that a crash, a hang or a flood of memory loses only one file."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from capcli.errors import CapcliError, InputError, LimitError, UnavailableError
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Copying, Paper, Reading, WorkerLimits
from capcli.pipeline.tally import Tally

WATCH_SECONDS = 0.05
MEGABYTE = 2**20
# Each worker has one core. Libraries would otherwise start a thread for every core of the machine.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


class IsolatedReader:
    """Starts its process on first use, and again after each loss."""

    def __init__(self, limits: WorkerLimits, tally: Tally | None = None) -> None:
        self._limits, self._tally = limits, tally or Tally()
        self._process: subprocess.Popen[bytes] | None = None
        self._family: list[psutil.Process] = []
        """The process with its children: in a virtual environment on Windows, `python` only launches the worker."""
        self._interrupted = False
        self._lock = threading.Lock()

    def read(self, source: Source, job: Reading | Copying) -> Paper:
        if source.problem:
            return Paper(source, error=InputError(source.name, source.problem))
        process = self._running_process()
        assert process.stdin and process.stdout
        watchdog = _Watchdog(self._family, self._limits)
        try:
            pickle.dump((source, job), process.stdin)
            process.stdin.flush()
            while isinstance(message := pickle.load(process.stdout), tuple):
                self._tally.add(*message)
            reply: Paper | CapcliError = message
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            cause = watchdog.cause
            crash = InputError(source.name, f"it crashed the PDF reader ({_describe_exit(process.returncode)})")
            return Paper(source, error=LimitError(source.name, cause) if cause else crash)
        finally:
            watchdog.finish()
        # What one file left behind must not count against the next.
        if watchdog.cause or _megabytes(self._family) > self._limits.max_memory / 2:
            self.stop()
        if isinstance(reply, CapcliError):
            raise reply
        return reply

    def interrupt(self) -> None:
        """Make a `read` in another thread return now, and refuse later ones."""
        with self._lock:
            self._interrupted = True
            _kill(self._family)
            if self._process:
                self._process.kill()

    def _running_process(self) -> subprocess.Popen[bytes]:
        if self._process and self._process.poll() is None:
            return self._process
        self.stop()
        with self._lock:
            if self._interrupted:
                raise UnavailableError("reading was interrupted")
            # Not multiprocessing: that would import the caller's script again. Its own session keeps Ctrl-C away.
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-m", "capcli.pipeline.workers.worker", str(os.getpid())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | ONE_THREAD,
                start_new_session=True,
            )
        assert process.stdout
        try:
            pickle.load(process.stdout)
        except EOFError:
            self.stop()
            if process.returncode > 0:
                raise UnavailableError("the PDF reader does not start; `capcli doctor` says what is missing") from None
            return self._running_process()
        with suppress(psutil.Error):
            launched = psutil.Process(process.pid)
            self._family = [*launched.children(recursive=True), launched]
        return process

    def stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            _kill(self._family)
            self._family = []
        if process:
            # Leaving the block closes the pipes and collects the exit status.
            with suppress(OSError), process:
                process.kill()
            process.wait()


class _Watchdog:
    """Kills a process that takes too long or too much over one file, and keeps the reason."""

    def __init__(self, family: Sequence[psutil.Process], limits: WorkerLimits) -> None:
        self.cause: str | None = None
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._watch, args=(family, limits), daemon=True)
        self._thread.start()

    def finish(self) -> None:
        self._finished.set()
        self._thread.join()

    def _watch(self, family: Sequence[psutil.Process], limits: WorkerLimits) -> None:
        deadline = time.monotonic() + limits.timeout
        while not self._finished.wait(min(WATCH_SECONDS, limits.timeout)):
            if time.monotonic() > deadline:
                self.cause = f"timed out after {limits.timeout:g} s (--timeout raises the limit)"
            elif _megabytes(family) > limits.max_memory:
                self.cause = f"needs more than {limits.max_memory} MB of memory (--max-memory raises the limit)"
            if self.cause:
                _kill(family)
                return


def _megabytes(family: Sequence[psutil.Process]) -> float:
    try:
        return sum(each.memory_info().rss for each in family) / MEGABYTE
    except psutil.Error:
        return 0


def _kill(family: Sequence[psutil.Process]) -> None:
    for each in family:
        with suppress(psutil.Error):
            each.kill()


def _describe_exit(status: int) -> str:
    return signal.strsignal(-status) or f"signal {-status}" if status < 0 else f"exit status {status}"
