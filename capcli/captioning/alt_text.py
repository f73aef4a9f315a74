"""Compose alt text with no language model: from what was read of the figure, or else from what its paper says."""

import re
from collections.abc import Callable, Sequence

from capcli.captioning import described
from capcli.captioning.described import MOST_WORDS, has_message, length, within
from capcli.captioning.kinds import Look
from capcli.captioning.revising.evidence import beginnings
from capcli.captioning.revising.quotes import Role, quotes
from capcli.checking.contradictions import contradicted
from capcli.checking.facts.subjects import CHARTS
from capcli.panel import Panel
from capcli.records import Figure
from capcli.text.findings import CONCLUSION
from capcli.text.labels import is_placeholder
from capcli.text.sentences import sentences
from capcli.text.words import capitalized, one_line, words

MOST_SUBJECT_WORDS = 28
MOST_LABELS, LEAST_LABELS = 8, 2
_KIND = re.compile(
    r"(?i)\b(?:(?:venn|block|flow|circuit|phase|sankey|prisma(?: flow)?|consort(?: flow)?) diagram|flow ?chart|heat ?map"
    r"|(?:forest|funnel|violin|volcano|box|scatter|contour|manhattan|t-sne|umap) ?plot|confusion matri(?:x|ce)|histogram"
    r"|micrograph|photo(?:graph)?|radiograph|screenshot|western blot|dendrogram|(?:phylogenetic|decision) tree|spectrogram"
    r"|graphical model|causal graph|schematic|diagram|(?<=^)map|(?:location|distribution|study area) map|map(?= of| showing))s?\b"
)
_POINTS_AWAY = re.compile(
    r"(?i)\b(?:fig(?:ure|s)?\b|table|section|appendix|see |best viewed|colou?r online|source:|doi|http)"
)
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
    for sentence in (*findings[:1], *([] if has_message(panels) or charts else _labels(panels, said))):
        if length([*said, sentence]) <= MOST_WORDS and sentence not in said:
            said.append(sentence)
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
    closed = subject and (subject if subject.endswith((".", "?", "!")) else f"{subject}.")
    return closed, [each for each in findings if CONCLUSION.search(each) and stands(each)]


def _kind_and_subject(
    figure: Figure, panels: Sequence[Panel], subject: str | None, look: Callable[[], Look]
) -> list[str]:
    if subject and _KIND.search(" ".join(subject.split()[:4])) and not _OPENING_PANEL.match(subject):
        return [subject]
    named = _KIND.search(subject or "")
    kinds = {each.kind for each in panels}
    if named:
        kind = capitalized(named[0].lower() if named[0].istitle() else named[0])
    elif kinds == {"diagram"}:
        kind = "Diagram" if len(panels) == 1 else described.opening(panels).rstrip(".").partition(" (")[0]
    elif kinds == {"picture"}:
        kind = "Image" if len(panels) == 1 else f"{len(panels)} images"
    else:
        kind = look().name if figure.png else "Figure"
    return [f"{kind}.", *filter(None, [subject])]


def _labels(panels: Sequence[Panel], said: Sequence[str]) -> list[str]:
    """Whole phrases in reading order, without ticks, formulas and what has been said."""
    known, found = set(words(" ".join(said))), dict[str, str]()
    for text in (
        each.strip(" .,:;") for panel in panels for each in (panel.title, *panel.nodes, *panel.phrases) if each
    ):
        is_worded = re.search(r"[^\W\d_]{3}", text) and 3 * sum(map(str.isalpha, text)) > 2 * len(text)
        if is_worded and len(text.split()) <= MOST_LABELS and not known.issuperset(words(text)):
            found.setdefault("".join(words(text)), text)
    labels = within(list(found.values())[:MOST_LABELS], MOST_WORDS - length(said) - 2)
    return [f"Labels include: {'; '.join(labels)}."] if len(labels) >= LEAST_LABELS else []
