"""Compose alt text with no language model: from what was read of the figure, or else from what its paper says."""

import re
from collections.abc import Callable, Sequence

from capcli.captioning import described
from capcli.captioning.described import MOST_WORDS, has_message, length, within
from capcli.captioning.kinds import Look
from capcli.captioning.revising.evidence import beginnings
from capcli.captioning.revising.quotes import Role, quotes
from capcli.checking.contradictions import contradicted
from capcli.checking.facts import labelled
from capcli.checking.facts.subjects import CHARTS, kind_of
from capcli.checking.facts.wording import closed, counted, listed
from capcli.panel import Panel
from capcli.records import Figure
from capcli.text.findings import CONCLUSION
from capcli.text.labels import is_placeholder
from capcli.text.sentences import sentences
from capcli.text.words import capitalized, one_line, words

MOST_SUBJECT_WORDS = 28
MOST_LABELS, LEAST_LABELS = 8, 2
_KIND = re.compile(
    r"(?i)\b(?:(?:venn|block|flow|circuit|phase|sankey|prisma(?: flow)?|consort(?: flow)?) diagram|flow ?chart"
    r"|heat ?map|(?:forest|funnel|violin|volcano|box|scatter|contour|manhattan|t-sne|umap) ?plot|histogram"
    r"|confusion matri(?:x|ce)|micrograph|photo(?:graph)?|radiograph|screenshot|western blot|dendrogram"
    r"|(?:phylogenetic|decision) tree|spectrogram|graphical model|causal graph|schematic|diagram"
    r"|(?<=^)map|(?:location|distribution|study area) map|map(?= of| showing))s?\b"
)
_POINTS_AWAY = re.compile(
    r"(?i)\b(?:fig(?:ure|s)?\b|table|section|appendix|see |best viewed|colou?r online|source:|doi|http)"
)
_TWIN_NUMBER = re.compile(r" \(\d+\)$")
_OPENING_PANEL = re.compile(r"(?i)^(?:\(?[a-h][):,]|\(?(?:left|top)\)?[:,.]?) ")


def alt_text(figure: Figure, inputs: str, look: Callable[[], Look]) -> str:
    """`look` asks the classifier, which is the last resort for the kind."""
    panels = (figure.panels or ()) if "O" in inputs else ()
    subject, findings = _what_the_paper_says(figure, panels, inputs)
    charts = [each for each in panels if each.kind in CHARTS]
    if charts and 2 * len(charts) >= len(panels):
        said = [described.opening(panels)]
        if not all(each.x and each.x.title and each.y and each.y.title for each in charts) and subject:
            said = [*said, subject] if length([*said, subject]) <= MOST_WORDS / 2 else said
    else:
        said = _kind_and_subject(figure, panels, subject, look)
    if has_message(panels):
        said += described.message(panels, MOST_WORDS - length(said))
    # How a diagram's parts connect is its message, so its other parts come before what the paper concludes.
    is_drawn_out = has_message(panels) and not charts
    said += _labels(panels, said, "Other labels") if is_drawn_out else []
    said += [each for each in findings[:1] if length([*said, each]) <= MOST_WORDS and each not in said]
    said += [] if is_drawn_out or charts else _subcaptions(panels, said) or _labels(panels, said, "Labels")
    return one_line(" ".join(said))


def _what_the_paper_says(figure: Figure, panels: Sequence[Panel], inputs: str) -> tuple[str | None, list[str]]:
    """The figure's subject, and its findings with the caption's first. None of them is one that the figure denies."""
    caption = "" if is_placeholder(figure.original_caption) else one_line(figure.original_caption or "")
    first, *later = sentences(caption) or [""]
    mentions = [each for text in figure.mentions if "M" in inputs for each in sentences(one_line(text))]
    cited = quotes(mentions, [])
    subjects = [first] if first else [each.text for each in cited if each.role is Role.SUBJECT]
    short = (each for text in subjects for each in beginnings(text) if len(each.split()) <= MOST_SUBJECT_WORDS)
    findings = [*later, *(each.text for each in cited if each.role is Role.FINDING)]

    def stands(sentence: str) -> bool:
        return not (_POINTS_AWAY.search(sentence) or contradicted(sentence, panels))

    subject = next(filter(stands, short), None)
    return subject and closed(subject), [each for each in findings if CONCLUSION.search(each) and stands(each)]


def _kind_and_subject(
    figure: Figure, panels: Sequence[Panel], subject: str | None, look: Callable[[], Look]
) -> list[str]:
    if subject and _KIND.search(" ".join(subject.split()[:4])) and not _OPENING_PANEL.match(subject):
        return [subject]
    named = _KIND.search(subject or "")
    if named:
        kind = capitalized(named[0].lower() if named[0].istitle() else named[0])
        kind = kind.removesuffix("s") if len(panels) == 1 and not kind.endswith("ices") else kind
    else:
        kind = _kind_read(panels) or (look().name if figure.png else "Figure")
    if subject and not named and kind.lower() in subject.lower().split()[:4]:
        return [subject]
    return [f"{kind}.", *filter(None, [subject])]


def _kind_read(panels: Sequence[Panel]) -> str | None:
    """Only letters make a count safe: a pale picture may have been missed, and a drawing cut in two."""
    kinds = [each.kind for each in panels if each.kind != "other"]
    is_mostly_unread = "diagram" not in kinds and 2 * len(kinds) <= len(panels)
    if is_mostly_unread or any(each in CHARTS for each in kinds):
        return None
    names = [kind_of(each) for each in panels if each.kind != "other"]
    if len(set(names)) == 1 and 1 < len({each.label for each in panels if each.label}) == len(names) == len(panels):
        return capitalized(counted(len(names), names[0]))
    return capitalized(listed([name + "s" * (names.count(name) > 1) for name in dict.fromkeys(names)]))


def _subcaptions(panels: Sequence[Panel], said: Sequence[str]) -> list[str]:
    texts = {each.label: text for each in panels if each.label and (text := each.subcaption or each.title)}
    named = [f"({label}) {text}" for label, text in texts.items()]
    fitting = within(named, MOST_WORDS - length(said) - 2)
    sentence = labelled(fitting, "Panels" if len(fitting) == len({e.label for e in panels}) else "Panels include")
    return [sentence] if sentence and len(fitting) > 1 and length([*said, sentence]) <= MOST_WORDS else []


def _labels(panels: Sequence[Panel], said: Sequence[str], lead: str) -> list[str]:
    """Whole phrases in reading order, without ticks, formulas and what has been said."""
    known, found = set(words(" ".join(said))), dict[str, str]()
    titles = [each.title for each in panels]
    printed = [*titles, *(name for each in panels for name in each.nodes)]
    printed += (phrase for each in panels for phrase in each.phrases)
    for text in (_TWIN_NUMBER.sub("", each).strip(" .,:;") for each in printed if each):
        is_worded = re.search(r"[^\W\d_]{3}", text) and 3 * sum(map(str.isalpha, text)) > 2 * len(text)
        if (is_worded or text in titles) and len(text.split()) <= MOST_LABELS and not known.issuperset(words(text)):
            found.setdefault("".join(words(text)), text)
    labels = within(list(found.values())[:MOST_LABELS], MOST_WORDS - length([*said, lead]) - 1)
    return [closed(f"{lead} include: {'; '.join(labels)}")] if len(labels) >= LEAST_LABELS else []
