"""Make a data set from PDFs, with the extraction that `caption` uses."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from capcli.compared import Compared
from capcli.documents.options import OcrEngine
from capcli.pipeline.inputs import SUFFIXES, Source
from capcli.pipeline.store.identity import identify
from capcli.pipeline.store.ledger import Record
from capcli.pipeline.store.run import RunPlan
from capcli.records import Figure
from capcli.text.labels import is_placeholder
from capcli_training.data.dataset import SPLITS, Dataset, save_crop
from capcli_training.data.entries import Entry
from capcli_training.data.splitting import SplitPlan, assign_splits
from capcli_training.data.store import Store

logger = logging.getLogger("capcli")


def waiting_run(store: Store, sources: Sequence[Source], ocr: OcrEngine, plan: SplitPlan) -> RunPlan:
    """Splits are drawn once all is read. Until then the papers wait in a run's folder, so a stopped build goes on."""
    return RunPlan(_unread(store, sources, plan), {"command": Compared("dataset build")}, _waiting(store, ocr).folder)


def add_papers(store: Store, records: Sequence[Record], ocr: OcrEngine, plan: SplitPlan) -> None:
    """Move the figures of the waiting run into the data set."""
    waiting, figures = _waiting(store, ocr), dict[str, Figure]()
    for figure in map(Figure.from_dict, records):
        figures.setdefault(figure.id, replace(figure, fingerprint=None, original_alt_text=None))
    captioned = [figure for figure in figures.values() if figure.image and not is_placeholder(figure.original_caption)]
    if left_out := len(figures) - len(captioned):
        logger.info("Left out %d of %d figures: they have no real caption, or no picture.", left_out, len(figures))
    new = [Entry(save_crop(store.dataset.folder, waiting.with_crop(figure))) for figure in captioned]
    store.add(assign_splits(store, new, plan))
    shutil.rmtree(waiting.folder)


def _waiting(store: Store, ocr: OcrEngine) -> Dataset:
    return Dataset(store.dataset.folder / f".reading-ocr-{ocr.value}")


def _unread(store: Store, sources: Sequence[Source], plan: SplitPlan) -> list[Source]:
    papers = [each for each in sources if Path(each.name).suffix.lower() not in SUFFIXES - {".pdf"}]
    if images := len(sources) - len(papers):
        logger.info("Passed over %d images: they have no caption. `dataset import table` takes images.", images)
    homes = {entry.figure.document: split for split in SPLITS for entry in store.parts[split]}
    if not homes:
        return papers
    unread = []
    for found in identify(papers, []):
        home = homes.get(found.document or "")
        if home is None:
            unread.append(found.source)
        elif plan.only not in (None, home):
            logger.warning("Left out %s: it is already in the %s split.", found.source.name, home)
    if known := len(papers) - len(unread):
        logger.info("%d of the papers are already in the data set, and stay where they are.", known)
    return unread
