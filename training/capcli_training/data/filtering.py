"""Copy a part of a data set. A kept figure keeps its profile figures, whether or not those are kept."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from capcli.errors import UsageError
from capcli.records import Figure
from capcli_training.data.choices import named_values
from capcli_training.data.dataset import PARTS, PROFILES, SPLITS, Dataset, name_split, save_crop
from capcli_training.data.entries import HIGHEST_RATING, LOWEST_RATING, Entry
from capcli_training.data.sampling import sample
from capcli_training.data.store import Store

logger = logging.getLogger("capcli")


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Each bound is itself within the range."""

    min_rating: float | None = None
    max_rating: float | None = None
    min_words: int | None = None
    max_words: int | None = None
    samples: Mapping[str, int] = field(default_factory=dict)
    seed: int = 0
    splits: Sequence[str] = SPLITS
    """The others are copied whole."""

    def __post_init__(self) -> None:
        for rating in (self.min_rating, self.max_rating):
            if rating is not None and not LOWEST_RATING <= rating <= HIGHEST_RATING:
                raise UsageError(f"ratings go from {LOWEST_RATING} to {HIGHEST_RATING}; {rating:g} is not among them")
        ranges = {"rating": (self.min_rating, self.max_rating), "words": (self.min_words, self.max_words)}
        for name, (low, high) in ranges.items():
            if low is not None and high is not None and low > high:
                raise UsageError(f"--min-{name} {low:g} is more than --max-{name} {high:g}")

    @property
    def needs_rating(self) -> bool:
        return self.min_rating is not None or self.max_rating is not None

    def admits(self, figure: Figure) -> bool:
        words = len((figure.original_caption or "").split())
        is_rated_well = _within(figure.original_rating, self.min_rating, self.max_rating)
        return is_rated_well and _within(words, self.min_words, self.max_words)


def parse_samples(choices: Sequence[str]) -> dict[str, int]:
    """`500` is for each split, and `train=20000` for one."""
    samples: dict[str, int] = {}
    for name, count in named_values(choices):
        if not re.fullmatch(r"[1-9](?:\d*|\d{0,2}(?:[,_]\d{3})+)", count):
            raise UsageError(f"--sample takes a number of figures, as in 500 or train=20000, not {count!r}")
        size = int(count.replace(",", ""))
        samples = samples | {name_split(name): size} if name else dict.fromkeys(SPLITS, size) | samples
    return samples


def copy_filtered(source: Dataset, store: Store, chosen: Filter) -> None:
    splits = {split: _with_fixed_profiles(source, split) for split in source.splits()}
    filtered = [split for split in splits if split in chosen.splits]
    if not filtered:
        raise UsageError(f"{source.folder} has no {' or '.join(chosen.splits)} split; it has {', '.join(splits)}")
    if chosen.needs_rating:
        _check_ratings(source, {split: splits[split] for split in filtered})
    kept = dict(splits)
    for split in filtered:
        admitted = [entry for entry in splits[split] if chosen.admits(entry.figure)]
        kept[split] = sample(admitted, lambda entry: entry.figure.id, chosen.samples.get(split), chosen.seed)
        logger.info("%s: kept %d of %d figures.", split, len(kept[split]), len(splits[split]))
    if not any(kept.values()):
        raise UsageError(f"no figure of {source.folder} passes the filter; nothing was written")

    examples = [entry for entries in kept.values() for entry in entries]
    needed = {name for entry in examples for name in entry.profile or ()} - {entry.figure.id for entry in examples}
    known = {entry.figure.id: entry for entries in (source.entries(PROFILES), *splits.values()) for entry in entries}
    kept[PROFILES] = [replace(entry, profile=None) for name, entry in known.items() if name in needed]

    def copied(entry: Entry) -> Entry:
        return replace(entry, figure=save_crop(store.dataset.folder, source.with_crop(entry.figure)))

    store.save({part: list(map(copied, kept.get(part, []))) for part in PARTS})


def _with_fixed_profiles(source: Dataset, split: str) -> list[Entry]:
    pairs = zip(source.entries(split), source.examples(split), strict=True)
    return [replace(entry, profile=tuple(each.id for each in example.profiles)) for entry, example in pairs]


def _check_ratings(source: Dataset, splits: Mapping[str, Sequence[Entry]]) -> None:
    unrated = {split: sum(each.figure.original_rating is None for each in entries) for split, entries in splits.items()}
    if sum(unrated.values()) == sum(map(len, splits.values())):
        raise UsageError(f"{source.folder} has no ratings to filter by: `capcli dataset label` adds them")
    for split, count in unrated.items():
        if count:
            logger.warning("%s: %d figures have no rating and are left out (--split spares a split).", split, count)


def _within(value: float | None, low: float | None, high: float | None) -> bool:
    if value is None:
        return low is None and high is None
    return (low is None or low <= value) and (high is None or value <= high)
