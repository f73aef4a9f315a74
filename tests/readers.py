"""Pass idle reading processes on from one run to the next: starting one takes longer than most tests do."""

import os
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from capcli.pipeline.workers.isolation import IsolatedReader

MOST_KEPT = 2


def _surroundings():
    return Path.cwd(), os.environ.get("PYTHONPATH")


def reusing_readers():
    """A test that changes the folder or the import path, or starts a process of its own, gets new readers as always."""
    usual, kept = _surroundings(), []
    read, stop = IsolatedReader.read, IsolatedReader.stop

    def stop_kept():
        with suppress(IndexError):
            while True:
                stop(kept.pop())

    def read_with_a_kept_one(reader, source, job):
        reader.may_be_kept = False
        if _surroundings() != usual:
            stop_kept()
        elif reader._process is None:
            with suppress(IndexError):
                _hand_over(kept.pop(), reader)
        paper = read(reader, source, job)
        reader.may_be_kept = _surroundings() == usual
        return paper

    def keeping(end):
        def keep_if_idle(reader):
            if getattr(reader, "may_be_kept", False) and reader._process and len(kept) < MOST_KEPT:
                kept.append(_hand_over(reader, IsolatedReader(reader._limits)))
            end(reader)

        return keep_if_idle

    ends = {name: keeping(getattr(IsolatedReader, name)) for name in ("interrupt", "stop")}
    with patch.multiple(IsolatedReader, read=read_with_a_kept_one, **ends):
        yield
    stop_kept()


def _hand_over(giver, taker):
    taker._process, taker._family, giver._process, giver._family = giver._process, giver._family, None, []
    return taker
