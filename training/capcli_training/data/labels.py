"""Put ratings of the authors' captions into a data set."""

import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from capcli.errors import InputError
from capcli_training.data.entries import HIGHEST_RATING, Entry
from capcli_training.data.lookup import ID_NAMES, Lookup, values_by_figure
from capcli_training.data.store import Store
from capcli_training.data.tables import Columns
from capcli_training.data.teachers import Teacher, rate_figures, teacher_name
from capcli_training.progress import counted

# In the product's own records, `rating` is about the new caption.
COLUMNS = Columns(
    {"id": ID_NAMES, "rating": ("original rating", "rating", "ratings", "score", "quality", "grade")}, ("id", "rating")
)
SAVE_SECONDS = 5
# A large data set is rewritten less often, so that this never takes over.
SAVE_PAUSE_FACTOR = 20

logger = logging.getLogger("capcli")


def read_ratings(path: Path, store: Store) -> dict[str, float]:
    """One bad row refuses the file: a 7 means that the 5 beside it is on another scale, too."""
    lookup = Lookup(entry.figure for entries in store.parts.values() for entry in entries)
    scope, outcome = str(store.dataset.folder), "No rating was stored"
    return values_by_figure(path, COLUMNS, lambda row: row.rating("rating", HIGHEST_RATING), lookup, scope, outcome)


def store_ratings(store: Store, ratings: Mapping[str, float], rated_by: str) -> None:
    """Figures that are not named keep the rating that they have."""

    def rated(entry: Entry) -> Entry:
        if (rating := ratings.get(entry.figure.id)) is None:
            return entry
        return replace(entry, figure=replace(entry.figure, original_rating=rating), rated_by=rated_by)

    parts = {part: list(map(rated, entries)) for part, entries in store.parts.items()}
    store.save({part: entries for part, entries in parts.items() if entries != store.parts[part]})


def label_with(teacher: Teacher, store: Store, splits: Sequence[str], *, overwrite: bool) -> tuple[int, int]:
    """The numbers of captions rated and failed. What this teacher has rated is never redone, so a run resumes."""
    name, entries = teacher_name(teacher), [entry for split in splits for entry in store.parts[split]]
    others = [each for each in entries if each.figure.original_rating is not None and each.rated_by != name]
    if others and not overwrite:
        logger.info("%d captions keep the rating that they have; --overwrite rates them again.", len(others))
    pending = [
        each.figure
        for each in entries
        if (each.figure.original_caption or "").strip()
        and (each.figure.original_rating is None or (overwrite and each.rated_by != name))
    ]
    if not pending:
        return 0, 0
    ratings, failed, next_save = dict[str, float](), 0, time.monotonic() + SAVE_SECONDS
    try:
        with closing(rate_figures(teacher, store.dataset, counted(pending, "captions rated"))) as outcomes:
            for figure, outcome in outcomes:
                if isinstance(outcome, InputError):
                    logger.error("error: %s was not rated: %s", figure.id, outcome.cause)
                    failed += 1
                else:
                    ratings[figure.id] = outcome
                if (start := time.monotonic()) > next_save:
                    store_ratings(store, ratings, name)
                    next_save = start + max(SAVE_SECONDS, SAVE_PAUSE_FACTOR * (time.monotonic() - start))
    finally:
        store_ratings(store, ratings, name)
    return len(ratings), failed
