"""Whether a clause speaks of what an axis measures, and which end of that axis is the good one."""

import re

from capcli.checking.claims.names import stem, stems_of

# Ways to name one quantity.
_ALIKE = (
    "time runtime latency duration second sec ms minute hour wait delay wall cpu",
    "error mse rmse mae loss nll regret residual",
    "accuracy acc accurate",
    "reward return",
    "number count frequency",
    "share proportion fraction percentage percent rate ratio probability %",
    "memory ram mb gb footprint",
    "speed speedup throughput velocity",
    "size length diameter height",
    "weight mass",
    "cost price",
)
_OTHERS = """
    advantage amplitude area bandwidth band benefit bias bound budget change confidence constant convergence correlation
    coverage deviation difference disparity dispersion dose drop effect efficiency energy entropy fluctuation gain gap
    gradient growth improvement increase decrease interval iteration likelihood margin noise norm order oscillation
    overhead overlap parameter power precision pressure range recall reduction risk sample scatter slope spread step
    strength tail temperature threshold uncertainty variation volume width yield epoch
"""
_SYNONYMS = [stems_of(each) for each in _ALIKE]
_QUANTITIES = stems_of(*_ALIKE, _OTHERS) - stems_of("second sec ms minute hour wall cpu mb gb ram % percent accurate")
_ABSTRACT = re.compile(r"\w{3,}(?:ity|ities|ness|ance|ence|ency|ancy)")
# They say when or how often, or are so general that they stand for whatever is plotted.
_NO_QUANTITY = re.compile(
    r"\b(?:(?:over|with|in|through|across|all|any|every|each|same|all the) times?(?: points?| steps?)?|time ?points?"
    r"|(?:whole|entire|full|the) range|error bars?|(?:large|wide|small|clear) margin|performance|instance|a constant"
    r"|(?:remains?|stays?|is|are|\w+ly|almost) constant|experience|presence|absence|reference|sequence|city|evidence"
    r"|(?:an?|the) (?:\w+ )?(?:increase|decrease|drop)(?= in\b)|(?<=§ )(?:sample|dose|band)s?)\b"
)
_ALSO_VERBS = stems_of("increase decrease drop gain yield change range return cost wait")
_HIGH_IS_GOOD = re.compile(
    r"(?i)accura|\bacc\b|precision|recall|\bf-?1\b|\bau(?:ro|pr)?c\b|reward|return|psnr|ssim|bleu|rouge|dice|\bm?iou\b"
    r"|success|throughput|speed-?up|surviv|remission|efficien|\byield\b|conversion|exam score"
)
_LOW_IS_GOOD = re.compile(
    r"(?i)error|\bloss\b|\br?mse\b|\bmae\b|regret|latency|\btime\b|runtime|cost|perplexity|\bnll\b|\bfid\b|mortality"
)
_TWISTED = re.compile(
    r"(?i)\b(?:negative|drop|gap|difference|change|reduction|improvement|gain|rank|relative to)\b|^1 ?-"
)


def with_synonyms(stems: set[str]) -> set[str]:
    return stems.union(*(group for group in _SYNONYMS if group & stems))


def quantities_in(pattern: str) -> set[str]:
    """The stems of the words in a clause that name something measurable."""
    found = set()
    for match in re.finditer(
        r"(?P<before>\b(?:the|a|an|its|their|of|in|\w+e(?:r|st)) )?\b(?P<word>[a-z]+)\b", _NO_QUANTITY.sub("", pattern)
    ):
        word = stem(match["word"])
        is_verb = match["word"].endswith(("ing", "ed")) or (word in _ALSO_VERBS and not match["before"])
        if (word in _QUANTITIES and not is_verb) or _ABSTRACT.fullmatch(match["word"]):
            found.add(word)
    return found


def good_end(title: str | None) -> int | None:
    """1 where more is better, and -1 where less is."""
    title = title or ""
    if "↑" in title or "↓" in title:
        return 1 if "↑" in title else -1
    is_high, is_low = bool(_HIGH_IS_GOOD.search(title)), bool(_LOW_IS_GOOD.search(title))
    return None if is_high == is_low or _TWISTED.search(title) else 1 if is_high else -1
