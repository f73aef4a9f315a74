"""Write the annotated copy of each input."""

import os
from collections.abc import Sequence
from pathlib import Path

from capcli import __version__
from capcli.documents.annotation import AltText, Changes
from capcli.errors import InputError, UsageError
from capcli.files import whole_file
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Copying, Paper, Reading, WorkerLimits
from capcli.pipeline.workers.isolation import IsolatedReader
from capcli.records import Described


class Copies:
    """The annotated copies in `out`, which lie as their originals do under the folder that holds them all."""

    def __init__(self, named: Sequence[str], out: Path, reading: Reading, limits: WorkerLimits, reviewed: bool) -> None:
        folders = [_absolute(each) if os.path.isdir(each) else _absolute(each).parent for each in named]
        try:
            self._root = Path(os.path.commonpath(folders))
        except ValueError:
            raise UsageError("annotate takes files from one drive at a time") from None
        self._out, self._reading, self._reviewed = out, reading, reviewed
        self._writer = IsolatedReader(limits)

    def path(self, source: Source) -> Path:
        return self._out / _absolute(source.name).relative_to(self._root)

    def write(self, source: Source, paper: Paper) -> InputError | None:
        assert paper.survey
        texts = {}
        for record in paper.records:
            existing = paper.existing_alt_text(record)
            if isinstance(record, Described) and record.alt_text and existing.needs_text:
                origin = f"{self._origin(record)}; added by capcli {__version__}"
                texts[record.id] = AltText(record.alt_text, origin, record.label, existing.earlier_id or record.id)
        try:
            with whole_file(self.path(source).absolute()) as partial:
                job = Copying(paper.survey.writer, Changes(texts), self._reading.options, partial)
                if error := self._writer.read(source, job).error:
                    raise error
        except InputError as refusal:
            return refusal
        return None

    def close(self) -> None:
        self._writer.stop()

    def _origin(self, record: Described) -> str:
        if record.model is None:
            return "Taken from a file, and possibly machine-written"
        # A copy is passed on, and must not tell of its maker's folders or servers.
        model = record.model.rpartition("#")[2] if "://" in record.model else Path(record.model).name
        name = "behind an API" if "://" in model else model
        return f"Machine-written (model {name}), and " + (
            "taken from a review file" if self._reviewed else "not reviewed"
        )


def _absolute(name: str) -> Path:
    """Links are not followed, so that a copy has the name that the user knows."""
    return Path(os.path.normpath(Path(name).absolute()))
