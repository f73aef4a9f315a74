"""Write the annotated copy of each input, and over nothing but an earlier copy of it that nobody has changed."""

import errno
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from capcli import __version__
from capcli.documents.annotation import AltText, Changes
from capcli.documents.identity import LATEX_SUFFIXES
from capcli.errors import InputError, OutputError, UsageError
from capcli.files import whole_file
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Copying, Paper
from capcli.pipeline.settings import Settings
from capcli.pipeline.store.ledger import Entry, Ledger
from capcli.pipeline.store.own_files import FIRST_RELEASE
from capcli.pipeline.store.tasks import keep_tasks
from capcli.pipeline.workers.isolation import IsolatedReader
from capcli.records import Described, document_id
from capcli.report.authorship import origin_of

PATCH = "changes.patch"
# Unlike a full disk, these are about one copy's name.
BAD_PATH = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EEXIST, errno.EISDIR)
# Copying a folder sets the times of its files a little apart.
SAME_TIME_SECONDS = 60


@dataclass(frozen=True)
class Written:
    """What the ledger knows of a copy."""

    source: str
    document: str | None
    asked: str | None = None
    """The review and the language that it was written for. None until it is whole and its records are stored."""
    digest: str | None = None
    reviewed_as: Sequence[str] = ()
    unused: Sequence[str] = ()


class Copies:
    """The annotated copies in `out`, which lie as their originals do under the folder that holds them all."""

    def __init__(self, named: Sequence[str], sources: Sequence[Source], out: Path, settings: Settings) -> None:
        folders = [_absolute(each) if os.path.isdir(each) else _absolute(each).parent for each in named]
        try:
            self._root = Path(os.path.commonpath(folders))
        except ValueError:
            raise UsageError("annotate takes files from one drive at a time") from None
        self._out, self._settings = out, settings
        self._patches = Counter(_absolute(each.name).parent for each in sources if _is_latex(each))
        self._writer = IsolatedReader(settings.limits)
        self.reviewed = set[str]()
        """The documents of the review that this run's copies have taken text from."""

    def path(self, source: Source) -> Path:
        return self._out / self._name(source)

    def is_current(self, entry: Entry, ledger: Ledger) -> bool:
        known = self._known(entry, ledger)
        if not known or (known.document, known.asked) != (entry.document, self._asked(entry.document)):
            return False
        self.reviewed.update(known.reviewed_as)
        return os.path.lexists(self.path(entry.source))

    def obstacle(self, entry: Entry, ledger: Ledger) -> str | None:
        """What would be lost by writing the copy."""
        path, known = self.path(entry.source), self._known(entry, ledger)
        if not os.path.lexists(path):
            return None
        if known is None or not path.is_file():
            return f"its copy would replace {path}, which capcli did not write: move that, or use another --out"
        if known.source != entry.source.path and known.document != entry.document:
            advice = "name both in one command, or use another --out"
            return f"its copy would replace {path}, which is the copy of {known.source}: {advice}"
        if known.digest not in (None, document_id(path)):
            return f"its copy would replace {path}, which was changed by hand: move that, or use another --out"
        return None

    def write(self, source: Source, paper: Paper, ledger: Ledger) -> InputError | None:
        """`finish` must follow, once the paper's records are stored."""
        assert paper.survey
        name, path = self._name(source), self.path(source)
        earlier = ledger.copy(name)
        ledger.set_copy(name, asdict(Written(source.path, paper.document)))
        try:
            with whole_file(path.absolute()) as partial:
                job = Copying(paper.survey.writer, self._changes(paper), self._settings.reading.options, partial)
                if (written := self._writer.read(source, job)).error:
                    raise written.error
        except (InputError, OutputError) as error:
            ledger.set_copy(name, earlier)
            if isinstance(error, InputError):
                return error
            if getattr(error.__cause__, "errno", None) in BAD_PATH:
                return InputError(source.name, str(error))
            raise
        keep_tasks(self._out, path, written.tasks)
        return None

    def finish(self, source: Source, paper: Paper, ledger: Ledger) -> None:
        asked, digest = self._asked(paper.document), document_id(self.path(source))
        known = Written(source.path, paper.document, asked, digest, paper.reviewed_as, paper.unused)
        ledger.set_copy(self._name(source), asdict(known))
        self.reviewed.update(paper.reviewed_as)

    def close(self) -> None:
        self._writer.stop()

    def _name(self, source: Source) -> str:
        path = _absolute(source.name)
        if _is_latex(source):
            path = path.with_name(PATCH if self._patches[path.parent] == 1 else f"{path.stem}.{PATCH}")
        return path.relative_to(self._root).as_posix()

    def _asked(self, document: str | None) -> str:
        review = self._settings.review
        return f"{review and review.digest(document)} {self._settings.language}"

    def _known(self, entry: Entry, ledger: Ledger) -> Written | None:
        name = self._name(entry.source)
        if not (stored := ledger.copy(name)) and (inherited := self._of_first_release(entry, ledger)):
            ledger.set_copy(name, stored := asdict(inherited))
        return Written(**stored) if stored else None

    def _of_first_release(self, entry: Entry, ledger: Ledger) -> Written | None:
        """That release noted nothing of its copies. One that is no newer than its run is taken to be unchanged."""
        path, review = self.path(entry.source), self._settings.review
        if not (first := os.path.isfile(path) and ledger.note(FIRST_RELEASE)):  # noqa: PTH113
            return None
        # The folder may have moved, or the paper changed, but not both.
        document = first["inputs"].get(entry.source.path, entry.document)
        if document not in first["inputs"].values():
            return None
        is_unchanged = path.stat().st_mtime < first["time"] + SAME_TIME_SECONDS
        known = Written(entry.source.path, document, None, document_id(path) if is_unchanged else "", (document,))
        same_review = review and f"a file with the hash {document_id(review.path)}"
        is_asked_anew = self._settings.language or (review and review.only_approved)
        is_current = first["settings"].get("--from") == same_review and not is_asked_anew
        return replace(known, asked=self._asked(document)) if is_current else known

    def _changes(self, paper: Paper) -> Changes:
        texts = {}
        for record in paper.records:
            existing = paper.existing_alt_text(record)
            if isinstance(record, Described) and record.alt_text and existing.needs_text:
                origin = f"{origin_of(record, self._settings.review is not None)}; added by capcli {__version__}"
                figure = existing.earlier_id or record.id
                texts[record.id] = AltText(record.alt_text, origin, record.label, figure, record.long_description)
        captions = {each.id: each.caption for each in paper.records if isinstance(each, Described) and each.caption}
        return Changes(texts, captions, language=self._settings.language)


def _is_latex(source: Source) -> bool:
    return Path(source.name).suffix.lower() in LATEX_SUFFIXES


def _absolute(name: str) -> Path:
    """Links are not followed, so that a copy has the name that the user knows."""
    return Path(os.path.normpath(Path(name).absolute()))
