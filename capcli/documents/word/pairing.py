"""Give each caption its drawings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

from capcli.documents.word.captions import Caption, CaptionReader, is_list_entry
from capcli.documents.word.drawings import Drawing
from capcli.documents.word.paragraphs import Paragraph

NOTE_LETTERS = 60  # between drawings, a paragraph this short names a panel
HEAD_WORDS = 4  # between a caption and a drawing, more words are running text that ends the figure
TITLE_LETTERS = 300  # under a bare "Figure 1", a paragraph this short is its title
_LETTERED = re.compile(r"\s*\(?[a-zA-Z](?:[).]|\s*$)")
TITLE_LOOK_BACK = 20  # items, enough for the drawings of one figure
FLOAT_REACH = 4  # paragraphs between a floating picture and its floating caption


@dataclass
class Found:
    paragraph: int
    """The one of the running text that it stands in or after."""
    rows: list[list[Drawing]] = field(default_factory=list)
    caption: Caption | None = None

    @property
    def drawings(self) -> list[Drawing]:
        return [drawing for row in self.rows for drawing in row]


Item = Drawing | Caption | Paragraph


def find_figures(paragraphs: Sequence[Paragraph]) -> tuple[list[Found], list[Paragraph]]:
    """The figures in the file's order, and the running text."""
    prose: list[Paragraph] = []
    runs: list[list[Found]] = [[]]
    """Drawings and captions, each as a figure of its own, with no running text between those of one run."""
    stretches = [list(each) for _, each in groupby(_with_titles(_items(paragraphs)), key=type)]
    for before, stretch, after in zip([[], *stretches], stretches, [*stretches[1:], []], strict=False):
        texts = [item for item in stretch if isinstance(item, Paragraph)]
        if texts and not _are_notes(texts, [*before[-1:], *after[:1]]):
            prose += texts
            runs.append([])
        runs[-1] += [Found(len(prose) - 1, [[item]]) for item in stretch if isinstance(item, Drawing)]
        runs[-1] += [Found(len(prose) - 1, [], item) for item in stretch if isinstance(item, Caption)]
    runs = [run for run in runs if run]
    clear = [run[0].caption is not None for run in runs if _is_clear(run)]
    found = [each for run in runs for each in _paired(run, captions_lead=2 * sum(clear) > len(clear))]
    _join_floating(found)
    _join_legends(found)
    return [figure for each in found for figure in _as_figures(each)], prose


def _items(paragraphs: Sequence[Paragraph]) -> list[Item]:
    """Drawings and captions in one paragraph keep their order. Running text comes before its drawings."""
    reader, items = CaptionReader(), list[Item]()
    for paragraph in paragraphs:
        captions = reader.read(paragraph)
        drawings = sorted(
            ((Drawing(each), at) for each, at in paragraph.drawings), key=lambda pair: pair[0].reading_order
        )
        placed: list[tuple[Item, int]] = [(each, at if captions else 0) for each, at in drawings if each.is_figure]
        placed += [(each, each.label_start) for each in captions]
        text = paragraph.text[: captions[0].label_start if captions else None]
        if text.strip() and not (paragraph.text_box is not None or is_list_entry(paragraph)):
            items.append(replace(paragraph, text=text, fields=[at for at in paragraph.fields if at.end <= len(text)]))
        items += [item for item, _ in sorted(placed, key=lambda pair: pair[1])]
    return items


def _with_titles(items: Sequence[Item]) -> list[Item]:
    """APA style sets the label, the title and the picture one under the other."""
    done: list[Item] = []
    for item, following in zip(items, [*items[1:], None], strict=False):
        label = done[-1] if done else None
        title = item.paragraph if isinstance(item, Caption) and not item.label and item.is_figure else item
        if (
            isinstance(label, Caption)
            and not label.text
            and label.paragraph.text_box is None
            and not _follows_a_free_drawing(done)
            and isinstance(title, Paragraph)
            and len(title.text) < TITLE_LETTERS
            and isinstance(following, Drawing)
        ):
            done[-1] = replace(label, paragraph=title, start=0)
        else:
            done.append(item)
    return done


def _follows_a_free_drawing(items: Sequence[Item]) -> bool:
    kinds = [kind for kind, _ in groupby(items[-TITLE_LOOK_BACK:-1], key=type)]
    return kinds[-1:] == [Drawing] and kinds[-2:-1] != [Caption]


def _are_notes(texts: Sequence[Paragraph], around: Sequence[Item]) -> bool:
    """Such as "(a) Before" between a figure's drawings, or a few words between them and their caption."""
    if any(len(each.text.strip()) > NOTE_LETTERS or "heading" in each.styles for each in texts):
        return False
    kinds = [type(each) for each in around]
    is_head = all(len(each.text.split()) <= HEAD_WORDS and not each.text.rstrip().endswith(".") for each in texts)
    if is_head and kinds == [Caption, Drawing] and isinstance(around[0], Caption) and around[0].is_figure:
        return True
    return kinds == [Drawing, Caption] or (Drawing in kinds and all(_LETTERED.match(each.text) for each in texts))


def _is_clear(run: Sequence[Found]) -> bool:
    """Whether it shows on which side the figures' captions stand."""
    ends = [each.caption for each in (run[0], run[-1]) if each.caption]
    return len(ends) == 1 and ends[0].is_figure


def _paired(run: Sequence[Found], *, captions_lead: bool) -> Iterator[Found]:
    """A run that starts and ends alike does not show on which side its captions stand, but the document may."""
    first, last = run[0].caption, run[-1].caption
    if 2 * sum(each.caption is None for each in run) == len(run):
        yield from _one_each(run)
        return
    leads = captions_lead or bool(first and not first.is_figure) if bool(first) == bool(last) else bool(first)
    groups = [list(group) for _, group in groupby(run, key=lambda each: each.caption is None)]
    if leads != bool(first):
        yield from groups.pop(0)
    for one, other in zip(groups[::2], [*groups[1::2], []], strict=False):
        captions, drawings = (one, other) if leads else (other, one)
        if len(captions) == len(drawings):
            yield from _one_each([*one, *other])
        elif captions and drawings:
            own, others = (captions[-1], captions[:-1]) if leads else (captions[0], captions[1:])
            figure = Found(drawings[0].paragraph, _rows([each.rows[0][0] for each in drawings]), own.caption)
            yield from [*others, figure] if leads else [figure, *others]
        else:
            yield from one


def _one_each(run: Sequence[Found]) -> Iterator[Found]:
    captions = [each.caption for each in run if each.caption]
    for found in (each for each in run if each.rows):
        captions.sort(key=partial(_misfit, found.drawings[0]))
        yield replace(found, caption=captions.pop(0))


def _misfit(drawing: Drawing, caption: Caption) -> float:
    """Word gives a floating picture's caption a text box of the same width, right under it."""
    if caption.paragraph.text_box is None:
        return 0
    box = Drawing(caption.paragraph.text_box)
    return abs(box.size[0] - drawing.size[0]) + abs(box.offset[0] - drawing.offset[0])


def _rows(drawings: Sequence[Drawing]) -> list[list[Drawing]]:
    """Those in one paragraph, or in one row of a table, stand side by side."""

    def row(drawing: Drawing) -> object:
        holders = (next(drawing.element.iterancestors(f"{{*}}{name}"), None) for name in ("tr", "p"))
        return next((each for each in holders if each is not None), None)

    return [list(group) for _, group in groupby(drawings, key=row)]


def _join_floating(found: list[Found]) -> None:
    for lone in [each for each in found if each.caption and each.caption.is_figure and not each.rows]:
        assert lone.caption
        in_box = lone.caption.paragraph.text_box is not None
        free = (each for each in found if each.rows and not each.caption and (in_box or each.drawings[0].is_floating))
        gaps = ((abs(each.paragraph - lone.paragraph), each) for each in free)
        near = [((_misfit(each.drawings[0], lone.caption), gap), each) for gap, each in gaps if gap <= FLOAT_REACH]
        if near:
            min(near, key=lambda pair: pair[0])[1].caption, lone.caption = lone.caption, None


def _join_legends(found: list[Found]) -> None:
    """A manuscript may list its legends together, and head each picture with its label alone."""
    labelled = [(each, each.caption.label.key) for each in found if each.caption and each.caption.label]
    for legend, key in labelled:
        same = [each for each, own in labelled if own == key and each.rows and each.caption]
        if not legend.rows and legend.caption and same:
            if same[0].caption and not same[0].caption.text:
                same[0].caption = legend.caption
            legend.caption = None


def _as_figures(found: Found) -> list[Found]:
    """The picture of a table needs alt text too, but has no figure's caption. A title page's ornament needs none."""
    caption = found.caption if found.caption and found.caption.is_figure else None
    if found.rows and (found.caption or not all(each.needs_caption for each in found.drawings)):
        return [replace(found, caption=caption)]
    return [found] if caption and caption.label and (caption.is_marked or caption.label.separator) else []
