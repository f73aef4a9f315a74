"""Give new figures their splits, so that no paper and no picture lies in two."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from capcli.errors import InputError, UsageError
from capcli.records import Figure
from capcli_training.data.dataset import SPLITS, Dataset
from capcli_training.data.duplicates import Thumbnail, find_copies
from capcli_training.data.entries import Entry
from capcli_training.data.sampling import shuffled
from capcli_training.data.store import Store

logger = logging.getLogger("capcli")


@dataclass(frozen=True)
class SplitPlan:
    only: str | None = None
    """The split that takes everything. Without one, papers are drawn by the shares."""
    val: float = 0.1
    test: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        if not (self.val >= 0 and self.test >= 0 and self.val + self.test <= 1):
            raise UsageError(
                f"--val and --test are shares that add up to 1 at most, not {self.val:g} and {self.test:g}"
            )

    def papers_wanted(self, papers: int) -> dict[str, int]:
        """A share gets at least one paper, as long as that leaves one to train on."""
        room = papers - (self.val + self.test < 1)
        wanted: dict[str, int] = {}
        for split, share in (("test", self.test), ("val", self.val)):
            wanted[split] = min(max(round(share * papers), share > 0), room - sum(wanted.values()))
        return wanted


def assign_splits(store: Store, new: Sequence[Entry], plan: SplitPlan) -> dict[str, list[Entry]]:
    """The new entries by split. One that would bring a paper or a picture into a second split is left out."""
    homes = {entry.figure.document: split for split in SPLITS for entry in store.parts[split]}
    old = [entry.figure for split in SPLITS if split != plan.only for entry in store.parts[split]]
    copies = _copies(store.dataset, old, [entry.figure for entry in new])
    papers: dict[str, list[Entry]] = defaultdict(list)
    for entry in new:
        papers[entry.figure.document].append(entry)
    links = [(entry.figure.document, copy.document) for entry in new for copy in copies[entry.figure.id]]
    splits = dict.fromkeys(papers, plan.only) if plan.only else _draw(_groups(papers, links), homes, plan)
    splits |= homes

    assigned: dict[str, list[Entry]] = {split: [] for split in SPLITS}
    for document, entries in papers.items():
        split = splits[document]
        clashes = {
            entry.figure.id: copy
            for entry in entries
            for copy in copies[entry.figure.id]
            if splits[copy.document] != split
        }
        if plan.only and split != plan.only:
            logger.warning("Left out %s: its paper is in the %s split.", entries[0].figure.source, split)
        elif len(clashes) > len(entries) / 2:
            # Another version of a paper: its remaining figures would still give the other split away.
            copy = next(iter(clashes.values()))
            source, other = entries[0].figure.source, splits[copy.document]
            logger.warning("Left out %s: it repeats %s, which is in the %s split.", source, copy.source, other)
        else:
            for name, copy in clashes.items():
                logger.warning("Left out figure %s: its picture is in the %s split.", name, splits[copy.document])
            assigned[split] += [entry for entry in entries if entry.figure.id not in clashes]
    return assigned


def _copies(dataset: Dataset, old: Sequence[Figure], new: Sequence[Figure]) -> dict[str, list[Figure]]:
    """For each new figure's id, the earlier figures with its picture."""
    old = [figure for figure in old if figure.image] if new else []
    figures = [*old, *new]
    copies = defaultdict(list)
    for earlier, later in find_copies([_thumbnail(dataset, figure) for figure in figures], len(old)):
        copies[figures[later].id].append(figures[earlier])
    return copies


def _thumbnail(dataset: Dataset, figure: Figure) -> Thumbnail:
    try:
        return Thumbnail.of(dataset.with_crop(figure).png or b"")
    except OSError as error:
        raise InputError(str(dataset.folder / str(figure.image)), f"the crop of {figure.id} is damaged") from error


def _groups(papers: Iterable[str], links: Iterable[tuple[str, str]]) -> list[set[str]]:
    """Papers that share a picture, directly or through others."""
    groups = {paper: {paper} for paper in papers}
    for link in links:
        small, large = sorted((groups.setdefault(paper, {paper}) for paper in link), key=len)
        if small is not large:
            large |= small
            groups |= dict.fromkeys(small, large)
    return list({id(group): group for group in groups.values()}.values())


def _draw(groups: Sequence[set[str]], homes: Mapping[str, str], plan: SplitPlan) -> dict[str, str]:
    total = len(set(homes).union(*groups))
    wanted, counts = plan.papers_wanted(total), Counter(homes.values())
    rest = "train" if plan.val + plan.test < 1 else max(wanted, key=wanted.__getitem__)
    splits: dict[str, str] = {}
    for group in shuffled(groups, min, plan.seed):
        settled = [homes[paper] for paper in sorted(group) if paper in homes]
        with_room = [
            split
            for split, count in wanted.items()
            if counts[split] + len(group) <= count or (count and not counts[split] and len(group) <= total / 3)
        ]
        split = [*settled, *with_room, rest][0]
        counts[split] += len(group) - len(settled)
        splits |= dict.fromkeys(group, split)
    return splits
