"""Take the figures that an importer has found into a data set."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from capcli.documents.images import open_image
from capcli.documents.limits import PastLimitError
from capcli.documents.pdf.contents.crops import png_bytes
from capcli.documents.sniff import is_image
from capcli.errors import InputError
from capcli.records import Figure
from capcli.runtime.cores import available_cores
from capcli.text.labels import is_placeholder, parse_label, strip_label
from capcli_training.data.dataset import PARTS, SPLITS, save_crop
from capcli_training.data.entries import Entry
from capcli_training.data.importers.shared_papers import with_papers_apart
from capcli_training.data.splitting import SplitPlan, assign_splits
from capcli_training.data.store import Store

IMAGES_AT_ONCE = 256
LOG_LINE_SECONDS = 10
PLACES_SHOWN = 5
# A wrong --images fails every row of a large download, all for one cause.
MAX_ERRORS_LOGGED = 200

logger = logging.getLogger("capcli")


@dataclass(frozen=True)
class Found:
    where: str
    entry: Entry
    image: Path
    part: str | None = None
    """The split that its source gives it, or PROFILES."""


def captioned(figure: Figure, printed: str | None, figure_type: str | None) -> Entry:
    """The entry of a figure whose caption may start with its label. None is a caption that is kept secret."""
    if printed is None:
        return Entry(figure, figure_type=figure_type)
    caption = strip_label(printed)
    label = parse_label(printed) if caption != printed else None
    figure = replace(figure, original_caption=caption, label=figure.label or (label.number if label else None))
    return Entry(figure, None, figure_type, printed.removesuffix(caption).strip() or None)


def import_figures(store: Store, found: Iterable[Found | InputError], plan: SplitPlan, *, papers_apart: bool) -> int:
    """Figures keep the split that their source gives them, or else get one. Counts the rows that cannot be read.

    With `papers_apart`, no figure keeps a split that would be its paper's second.
    """
    failed = 0

    def report(error: InputError) -> None:
        nonlocal failed
        failed += 1
        if failed <= MAX_ERRORS_LOGGED:
            logger.error("error: %s", error)

    parts: dict[str | None, list[Entry]] = defaultdict(list)
    for each in _with_crops(store.dataset.folder, _wanted(store, found, report)):
        if isinstance(each, InputError):
            report(each)
        else:
            parts[each.part].append(each.entry)
    held = {entry.figure.id for entries in (*parts.values(), *store.parts.values()) for entry in entries}
    given = {part: [_with_held_profiles(entry, held) for entry in parts[part]] for part in PARTS}
    if papers_apart:
        together = with_papers_apart(store.parts, given)
        store.save({part: entries for part, entries in together.items() if entries != store.parts[part]})
    else:
        store.add(given)
    store.add(assign_splits(store, parts[None], plan))
    papers = Counter(paper for split in SPLITS for paper in {entry.figure.document for entry in store.parts[split]})
    if shared := sum(splits > 1 for splits in papers.values()):
        logger.warning("The splits were kept as given, and %d papers lie in more than one of them.", shared)
    return failed


def _wanted(store: Store, found: Iterable[Found | InputError], report: Callable[[InputError], None]) -> list[Found]:
    earlier = {entry.figure.id: entry.figure for entries in store.parts.values() for entry in entries}
    wanted: dict[str, Found] = {}
    placeholders, repeats = [], 0
    for each in found:
        if isinstance(each, InputError):
            report(each)
            continue
        figure = each.entry.figure
        first = wanted.get(figure.id)
        twin = first.entry.figure if first else earlier.get(figure.id)
        # A target that comes with profiles is its benchmark's choice, whatever its caption.
        if figure.original_caption is not None and is_placeholder(figure.original_caption) and not each.entry.profile:
            placeholders.append(each.where)
        elif twin is None:
            wanted[figure.id] = each
        elif twin.original_caption == figure.original_caption and (first is None or first.image == each.image):
            repeats += 1
        else:
            owner = first.where if first else "the data set"
            report(InputError(each.where, f"the id {figure.id} already names another figure ({owner})"))
    if placeholders:
        places = "; ".join(placeholders[:PLACES_SHOWN]) + ("; ..." if len(placeholders) > PLACES_SHOWN else "")
        logger.warning("Left out %d figures that have no real caption: %s", len(placeholders), places)
    if repeats:
        logger.info("%d figures are already in the data set, and stay as they are.", repeats)
    return list(wanted.values())


def _with_crops(folder: Path, found: Sequence[Found]) -> Iterator[Found | InputError]:
    next_line = time.monotonic() + LOG_LINE_SECONDS
    with ThreadPoolExecutor(available_cores()) as threads:
        for start in range(0, len(found), IMAGES_AT_ONCE):
            if time.monotonic() > next_line:
                logger.info("%d/%d images", start, len(found))
                next_line = time.monotonic() + LOG_LINE_SECONDS
            yield from threads.map(partial(_with_crop, folder), found[start : start + IMAGES_AT_ONCE])


def _with_crop(folder: Path, found: Found) -> Found | InputError:
    try:
        if not is_image(str(found.image)):
            raise InputError(str(found.image), "this is a PDF, not an image: `dataset build` reads PDFs")
        png = png_bytes(open_image(str(found.image)))
    except InputError as error:
        return InputError(found.where, str(error))
    except PastLimitError as error:
        return InputError(found.where, f"{found.image}: {error}")
    figure = save_crop(folder, replace(found.entry.figure, png=png))
    return replace(found, entry=replace(found.entry, figure=figure))


def _with_held_profiles(entry: Entry, held: set[str]) -> Entry:
    return replace(entry, profile=tuple(name for name in entry.profile if name in held)) if entry.profile else entry
