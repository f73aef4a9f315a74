"""Keep each paper in one split where a source drew its splits figure by figure."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from capcli.captioning.options import MAX_PROFILES
from capcli.captioning.prompt.profiles import nearest_profiles
from capcli.records import Figure
from capcli_training.data.dataset import PARTS, PROFILES, SPLITS
from capcli_training.data.entries import Entry

logger = logging.getLogger("capcli")


def with_papers_apart(old: Mapping[str, Sequence[Entry]], new: Mapping[str, Sequence[Entry]]) -> dict[str, list[Entry]]:
    """Both together, by part. As in LaMP-Cap, a paper's figures from other splits serve as its profiles only."""
    # The last wins: test before val before train, which keeps the official test split whole. Old figures never move.
    homes = {entry.figure.document: split for parts in (new, old) for split in SPLITS for entry in parts[split]}
    parts = {part: list(old[part]) for part in PARTS}
    parts[PROFILES] += new[PROFILES]
    moved: Counter[str] = Counter()
    shared, left_out = set(), 0
    for split in SPLITS:
        for entry in new[split]:
            if homes[entry.figure.document] == split:
                parts[split].append(entry)
            elif entry.figure.original_caption is None:
                left_out += 1
            else:
                parts[PROFILES].append(entry)
                shared.add(entry.figure.document)
                moved[split] += 1
    if moved:
        logger.warning(
            "%d papers have figures in more than one split. Each now lies in one, and its other figures (%s) serve "
            "only as profiles. --keep-splits imports the splits as they are.",
            len(shared),
            ", ".join(f"{count} from {split}" for split, count in moved.items()),
        )
    if left_out:
        logger.warning(
            "Left out %d test figures: the data set has their papers in another split. "
            "To keep them, import all splits at once into a new folder.",
            left_out,
        )
    return _with_profiles(parts, shared)


def _with_profiles(parts: dict[str, list[Entry]], papers: set[str]) -> dict[str, list[Entry]]:
    """Unless they are named, a figure's profiles are looked for only in its own split."""
    figures: dict[str, list[Figure]] = defaultdict(list)
    for part in PARTS:
        for entry in parts[part]:
            if entry.figure.document in papers:
                figures[entry.figure.document].append(entry.figure)

    def named(entry: Entry) -> Entry:
        if entry.profile is not None or entry.figure.document not in papers:
            return entry
        nearest = nearest_profiles(entry.figure, figures[entry.figure.document], MAX_PROFILES)
        return replace(entry, profile=tuple(figure.id for figure in nearest))

    return parts | {split: list(map(named, parts[split])) for split in SPLITS}
