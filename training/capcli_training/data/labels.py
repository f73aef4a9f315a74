"""Put ratings of the authors' captions into a data set."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from capcli_training.data.entries import HIGHEST_RATING, Entry
from capcli_training.data.lookup import ID_NAMES, Lookup, values_by_figure
from capcli_training.data.store import Store
from capcli_training.data.tables import Columns

# In the product's own records, `rating` is about the new caption.
COLUMNS = Columns(
    {"id": ID_NAMES, "rating": ("original rating", "rating", "ratings", "score", "quality", "grade")}, ("id", "rating")
)


def read_ratings(path: Path, store: Store) -> dict[str, float]:
    """One bad row refuses the file: a 7 means that the 5 beside it is on another scale, too."""
    lookup = Lookup(entry.figure for entries in store.parts.values() for entry in entries)
    scope, outcome = str(store.dataset.folder), "No rating was stored"
    return values_by_figure(path, COLUMNS, lambda row: row.rating("rating", HIGHEST_RATING), lookup, scope, outcome)


def store_ratings(store: Store, ratings: Mapping[str, float]) -> None:
    """Figures that are not named keep the rating that they have."""

    def rated(entry: Entry) -> Entry:
        rating = ratings.get(entry.figure.id, entry.figure.original_rating)
        return replace(entry, figure=replace(entry.figure, original_rating=rating))

    parts = {part: list(map(rated, entries)) for part, entries in store.parts.items()}
    store.save({part: entries for part, entries in parts.items() if entries != store.parts[part]})
