"""Pair the rows of a review with the figures that they were written for. What is not certain stays unpaired.

An id is only a file's hash and a place on a page. The hash changes when a paper is compiled again, and the place
when a later capcli finds other figures there.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from capcli.report.fingerprint import ALIKE, IDENTICAL, distance
from capcli.report.traits import Traits

SAME_BOX = 0.7  # of the two boxes' union
# Shares of words: of a caption that was only reworded, and of the text inside one figure as two readings give it.
REWORDED_CAPTION, SAME_WORDS, OTHER_WORDS = 0.6, 0.8, 0.3
# Fewer words are the ticks and titles that any figure may have.
TELLING_WORDS = 6
# Fewer words that a text has in common with another figure are chance, such as "the" and "of".
ASTRAY_WORDS = 3

Pairs = dict[Traits, Traits]
"""From a row to its figure."""
Test = Callable[[Traits, Traits], bool]


def in_same_file(rows: Sequence[Traits], figures: Sequence[Traits], *, has_all: bool = True) -> Pairs:
    """Without `has_all`, `figures` may be only some of the file's, as in a data set."""
    pages: dict[int | None, tuple[list[Traits], list[Traits]]] = defaultdict(lambda: ([], []))
    for side, traits in enumerate((rows, figures)):
        for each in traits:
            pages[each.page][side].append(each)
    # Labels of a kind that an earlier capcli could not read are no sign that the figures have moved.
    was_unlabelled = len(rows) > 1 and not any(row.label for row in rows) and _ids(rows) == _ids(figures)
    pairs: Pairs = {}
    for on_page in pages.values():
        found = _pair_off(*on_page, (_same_box, _both(_same_caption, _same_label), _same_caption, _same_label))
        pairs |= found | _by_place(*on_page, found, has_all, was_unlabelled)
    on_any_page = _both(_same_caption, _same_label)
    return _pair_off(rows, figures, [on_any_page, _both(_same_words, _same_page)], pairs)


def in_other_version(rows: Sequence[Traits], figures: Sequence[Traits]) -> Pairs:
    """By what the figures show and say. A picture goes before a caption, since the text describes the picture."""
    tests = [
        _within(0),
        _within(IDENTICAL),
        _both(_within(IDENTICAL), _same_caption),
        _same_latex_label,
        _both(_within(IDENTICAL), _same_label),
        _both(_same_caption, _same_label),
        _same_caption,
        *(_both(test, _nothing_differs) for test in (_same_words, _same_mentions, _within(ALIKE))),
    ]
    return _pair_off(rows, figures, tests)


def by_label_alone(rows: Sequence[Traits], figures: Sequence[Traits], pairs: Pairs) -> Pairs:
    """The last resort for another version: only if no figure has come, gone or been renumbered."""
    labels = [Counter(each.label for each in side if each.label) for side in (rows, figures)]
    if labels[0] != labels[1] or any(row.label and row.label != figure.label for row, figure in pairs.items()):
        return {}
    found = _pair_off(rows, figures, [_both(_same_label, _nothing_differs)], pairs)
    found = {row: figure for row, figure in found.items() if row not in pairs}
    astray = [row for row, figure in found.items() if _speaks_of_another(row, figure, figures)]
    # One text may be off its subject. Two show that the figures have changed their order.
    return {} if len(astray) > 1 else {row: figure for row, figure in found.items() if row not in astray}


def is_other_version(rows: Sequence[Traits], figures: Sequence[Traits], *, has_same_name: bool) -> bool:
    """Whether a file in another place is the reviewed paper all the same: most of their figures agree."""
    tests = [_within(IDENTICAL), *[_same_caption, _same_mentions, _same_words] * has_same_name]
    agreeing = _pair_off(rows, figures, [_both(test, _nothing_differs) for test in tests])
    # Two papers of a series may share their pictures, and all but a word of each caption.
    agreeing = {row: each for row, each in agreeing.items() if row.caption in (None, each.caption) or not each.caption}
    return len(agreeing) > min(len(rows), len(figures)) / 2


def picture_differs(row: Traits, figure: Traits) -> bool:
    return bool(row.fingerprint and figure.fingerprint and distance(row.fingerprint, figure.fingerprint) > ALIKE)


def _pair_off(
    rows: Sequence[Traits], figures: Sequence[Traits], tests: Sequence[Test], earlier: Pairs | None = None
) -> Pairs:
    """Each test in turn pairs those that are left, where a row fits one figure and that figure no other row."""
    pairs = dict(earlier or {})
    for test in tests:
        taken = set(pairs.values())
        free = [figure for figure in figures if figure not in taken]
        fits = [(row, figure) for row in rows if row not in pairs for figure in free if test(row, figure)]
        counts = Counter(each for pair in fits for each in pair)
        pairs |= {row: figure for row, figure in fits if counts[row] == counts[figure] == 1}
    return pairs


def _by_place(
    rows: Sequence[Traits], figures: Sequence[Traits], pairs: Pairs, has_all: bool, was_unlabelled: bool
) -> Pairs:
    """The ids of one page hold if nothing shows that its figures have changed places."""
    left = [row for row in rows if row not in pairs]
    free = {figure.id: figure for figure in figures if figure not in pairs.values()}
    placed = {row: free[row.id] for row in left if row.id in free}
    without_row = [figure for figure in free.values() if figure not in placed.values()]
    signs = (
        len(_ids(left)) < len(left),
        any(row.id != figure.id for row, figure in pairs.items()),
        len(placed) < len(left) and (has_all or without_row),
        has_all and any(row.lists_its_page for row in left) and any(not each.label for each in without_row),
        not was_unlabelled and any(_is_relabelled(*pair, is_page_whole=not without_row) for pair in placed.items()),
        any(row.box and figure.box and row.box.gap(figure.box) > 0 for row, figure in placed.items()),
    )
    return {} if any(signs) else placed


def _is_relabelled(row: Traits, figure: Traits, *, is_page_whole: bool) -> bool:
    """A figure may have gained a label that an earlier capcli could not read, such as SPM.2, but no plain number."""
    is_newly_read = not row.label and figure.label and not figure.label.isdecimal()
    return row.label not in (None, figure.label) and not (
        is_newly_read and is_page_whole and _nothing_differs(row, figure)
    )


def _speaks_of_another(row: Traits, figure: Traits, figures: Sequence[Traits]) -> bool:
    def is_nearer(other: Traits) -> bool:
        only_its, only_own = row.topic & (other.topic - figure.topic), row.topic & (figure.topic - other.topic)
        return len(only_its) >= 2 * len(only_own) + ASTRAY_WORDS

    return any(map(is_nearer, figures))


def _ids(traits: Sequence[Traits]) -> set[str]:
    return {each.id for each in traits}


def _both(first: Test, second: Test) -> Test:
    return lambda row, figure: first(row, figure) and second(row, figure)


def _within(limit: float) -> Test:
    return lambda row, figure: bool(
        row.fingerprint and figure.fingerprint and distance(row.fingerprint, figure.fingerprint) <= limit
    )


def _same_page(row: Traits, figure: Traits) -> bool:
    return row.page == figure.page


def _same_box(row: Traits, figure: Traits) -> bool:
    shared = row.box and figure.box and row.box.clipped(figure.box)
    if not (shared and row.box and figure.box):
        return False
    return shared.area >= SAME_BOX * (row.box.area + figure.box.area - shared.area)


def _same_label(row: Traits, figure: Traits) -> bool:
    return bool(row.label) and row.label == figure.label and row.label_word in (None, figure.label_word)


def _same_latex_label(row: Traits, figure: Traits) -> bool:
    return bool(row.latex_label) and row.latex_label == figure.latex_label


def _same_caption(row: Traits, figure: Traits) -> bool:
    return bool(row.caption) and row.caption == figure.caption


def _same_mentions(row: Traits, figure: Traits) -> bool:
    return bool(row.mentions) and row.mentions == figure.mentions


def _same_words(row: Traits, figure: Traits) -> bool:
    shared = len(row.words & figure.words)
    return shared >= max(TELLING_WORDS, SAME_WORDS * len(row.words | figure.words))


def _nothing_differs(row: Traits, figure: Traits) -> bool:
    fewer = min(len(row.words), len(figure.words))
    has_other_words = fewer >= TELLING_WORDS and len(row.words & figure.words) < OTHER_WORDS * fewer
    has_other_caption = (
        row.caption
        and figure.caption
        and SequenceMatcher(None, row.caption.split(), figure.caption.split()).ratio() < REWORDED_CAPTION
    )
    return not (has_other_words or has_other_caption or picture_differs(row, figure))
