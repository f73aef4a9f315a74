"""Keep and sum up what a person must still do in each annotated copy."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from capcli.documents.annotation import Task
from capcli.errors import OutputError

TASKS = "still-to-do.jsonl"
VERSION = 1
NAMED_COPIES, NAMED_PAGES = 3, 8  # in one line of the summary


def keep_tasks(out: Path, copy: Path, tasks: Sequence[Task]) -> None:
    """One line for each copy that is written, so that a killed run loses none. A copy's last line counts."""
    listed = [{"task": task.text, "pages": task.pages} for task in tasks]
    line = json.dumps({"version": VERSION, "copy": copy.relative_to(out).as_posix(), "tasks": listed})
    try:
        with (out / TASKS).open("a", encoding="utf-8") as file:
            file.write(line + "\n")
    except OSError as error:
        raise OutputError(f"cannot write {out / TASKS}: {error.strerror}") from error


def sum_up_tasks(out: Path, copies: Iterable[Path]) -> Iterator[str]:
    """The lines that end a run, also for the copies that an earlier run wrote."""
    kept, places = dict(_read(out / TASKS)), defaultdict(list)
    for name in (copy.relative_to(out).as_posix() for copy in copies if os.path.lexists(copy)):
        for task in kept.get(name, ()):
            places[task.text].append(f"{name} ({_pages(task.pages)})" if task.pages else name)
    if places:
        yield f"capcli claims no conformance to PDF/UA. What a person must still do (in full in {out / TASKS}):"
    for text, names in places.items():
        more = f"; and {len(names) - NAMED_COPIES} more" if len(names) > NAMED_COPIES else ""
        yield f"- {text}: {'; '.join(names[:NAMED_COPIES])}{more}"


def _read(path: Path) -> Iterator[tuple[str, list[Task]]]:
    for line in path.read_bytes().splitlines() if path.is_file() else ():
        # A killed run may have left half a line.
        with suppress(ValueError, LookupError, TypeError):
            kept = json.loads(line)
            yield kept["copy"], [Task(each["task"], tuple(each["pages"])) for each in kept["tasks"]]


def _pages(pages: Sequence[int]) -> str:
    listed = ", ".join(map(str, pages[:NAMED_PAGES])) + (", ..." if len(pages) > NAMED_PAGES else "")
    return f"page{'s' * (len(pages) > 1)} {listed}"
