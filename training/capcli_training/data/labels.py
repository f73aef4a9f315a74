"""Put ratings of the authors' captions, alt texts and rated pairs into a data set."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from capcli.errors import InputError
from capcli.tables.reading import Columns
from capcli.tables.rows import Row
from capcli_training.data.entries import HIGHEST_RATING, Entry, RatedPair
from capcli_training.data.lookup import ID_NAMES, Lookup, Value, values_by_figure
from capcli_training.data.store import Store
from capcli_training.data.teachers import Teacher, rate_figures, teacher_name
from capcli_training.progress import counted

# In the product's own records, `rating` is about the new caption.
COLUMNS = Columns(
    {"id": ID_NAMES, "rating": ("original rating", "rating", "ratings", "score", "quality", "grade")}, ("id", "rating")
)
ALT_COLUMNS = Columns({"id": ID_NAMES, "alt_text": ("alt text", "alt", "description")}, ("id", "alt_text"))
PAIR_COLUMNS = Columns(
    {"id": ID_NAMES, **{name: (name.replace("_", " "),) for name in RatedPair.model_fields}},
    ("id", *RatedPair.model_fields),
)
SAVE_SECONDS = 5
# A large data set is rewritten less often, so that this never takes over.
SAVE_PAUSE_FACTOR = 20

logger = logging.getLogger("capcli")


def read_ratings(path: Path, store: Store) -> dict[str, float]:
    """One bad row refuses the file: a 7 means that the 5 beside it is on another scale, too."""
    return _read(path, store, COLUMNS, lambda row: row.rating("rating", HIGHEST_RATING), "No rating was stored")


def store_ratings(store: Store, ratings: Mapping[str, float], rated_by: str) -> None:
    """Figures that are not named keep the rating that they have."""

    def rated(entry: Entry, rating: float) -> Entry:
        return replace(entry, figure=replace(entry.figure, original_rating=rating), rated_by=rated_by)

    _store(store, ratings, rated)


def store_alt_texts(path: Path, store: Store) -> int:
    texts = _read(path, store, ALT_COLUMNS, lambda row: row.optional("alt_text"), "No alt text was stored")
    _store(store, texts, lambda entry, text: replace(entry, alt_text=text))
    return len(texts)


def store_pairs(path: Path, store: Store) -> int:
    pairs = _read(path, store, PAIR_COLUMNS, _pair, "No pair was stored")
    _store(store, pairs, lambda entry, pair: replace(entry, rated_pair=pair))
    return len(pairs)


def _pair(row: Row) -> RatedPair:
    high, low = row.rating("better_rating", HIGHEST_RATING), row.rating("worse_rating", HIGHEST_RATING)
    if not (high and low and high > low):
        raise row.error("better_rating must be higher than worse_rating")
    return RatedPair(better=row.required("better"), better_rating=high, worse=row.required("worse"), worse_rating=low)


def _read(
    path: Path, store: Store, columns: Columns, read: Callable[[Row], Value | None], outcome: str
) -> dict[str, Value]:
    lookup = Lookup(entry.figure for entries in store.parts.values() for entry in entries)
    return values_by_figure(path, columns, read, lookup, str(store.dataset.folder), outcome)


def _store(store: Store, values: Mapping[str, Value], change: Callable[[Entry, Value], Entry]) -> None:
    parts = {
        part: [change(each, values[each.figure.id]) if each.figure.id in values else each for each in entries]
        for part, entries in store.parts.items()
    }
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
