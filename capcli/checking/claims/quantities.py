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
    "density od",
    "incidence cases",
    "strength stress",
)
# Kinds of quantity that nobody takes for one another.
_KINDS = {
    "time": "time runtime latency duration lifetime life delay period year month week day hour age date min ms",
    "steps": "step epoch iteration round episode cycle update",
    "error": "error loss mse rmse mae nll regret residual",
    "accuracy": "accuracy precision recall auc dice bleu",
    "perplexity": "perplexity",
    "reward": "reward return",
    "memory": "memory ram storage footprint mb gb",
    "speed": "speed speedup throughput velocity bandwidth",
    "count": "count number parameter richness abundance population admission cases incidence",
    "length": "length size diameter radius height depth width thickness distance wavelength area volume km mm nm",
    "mass": "mass weight biomass kg",
    "money": "cost price income revenue profit wage salary gdp saving spending expenditure sales inflation",
    "work": "employment unemployment",
    "survival": "survival mortality",
    "temperature": "temperature",
    "pressure": "pressure stress hardness strength modulus force load",
    "strain": "strain elongation",
    "amount": "concentration dose level density od yield conversion",
    "light": "fluorescence absorbance luminescence intensity transmittance reflectance",
    "voltage": "voltage potential",
    "current": "current charge capacity",
    "resistance": "resistance resistivity conductivity impedance",
    "energy": "energy power electricity",
    "frequency": "frequency hz",
    "water": "rainfall precipitation moisture humidity",
    "emissions": "emission",
    "rating": "score rating",
    "coverage": "coverage uptake",
}
# What else a writer may mean by a kind, as by "accuracy" for an error, or by "cost" for a time.
_LOOSELY = {
    "time": "steps",
    "steps": "time count",
    "error": "accuracy perplexity reward length rating",
    "accuracy": "error rating",
    "reward": "rating money error",
    "rating": "accuracy error reward",
    "speed": "time steps error",
    "count": "frequency length steps",
    "length": "count memory mass error",
    "money": "time steps memory energy error reward",
    "amount": "count light frequency",
    "frequency": "count amount",
}
_OTHERS = """
    advantage amplitude area bandwidth band benefit bias bound budget change confidence constant convergence correlation
    coverage deviation difference disparity dispersion dose drop effect efficiency energy entropy fluctuation gain gap
    gradient growth improvement increase decrease interval iteration likelihood margin noise norm order oscillation
    overhead overlap parameter power precision pressure range recall reduction risk scatter slope spread step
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
    r"|(?:an?|the) (?:\w+ )?(?:increase|decrease|drop)(?= in\b)|(?<=§ )(?:dose|band|area)s?"
    r"|(?:largest|smallest|similar|same) size|all sizes|(?<=r )count)\b"
)
_ALSO_VERBS = stems_of("increase decrease drop gain yield change range return cost wait")
_HIGH_IS_GOOD = re.compile(
    r"(?i)accura|\bacc\b|precision|recall|\bf-?1\b|\bau(?:ro|pr)?c\b|reward|return|psnr|ssim|bleu|rouge|dice|\bm?iou\b"
    r"|utili[sz]ation|retention|coverage|success|throughput|speed-?up|surviv|remission|efficien"
    r"|\byield\b|conversion|selectivity|viability|exam score"
)
_LOW_IS_GOOD = re.compile(
    r"(?i)error|\bloss\b|\br?mse\b|\bmae\b|regret|latency|\btime\b|runtime|cost|perplexity|\bnll\b|\bfid\b|mortality"
)
_TWISTED = re.compile(
    r"(?i)\b(?:negative|drop|gap|difference|change|reduction|improvement|gain|rank|relative to)\b|^1 ?-"
)


def with_synonyms(stems: set[str]) -> set[str]:
    return stems.union(*(group for group in _SYNONYMS if group & stems))


def kinds_in(text: str | None) -> set[str]:
    return {kind for kind, words in _KINDS.items() if stems_of(text) & stems_of(words)}


def may_mean(text: str) -> set[str]:
    return {each for kind in kinds_in(text) for each in (kind, *_LOOSELY.get(kind, "").split())}


def quantities_in(pattern: str) -> set[str]:
    """The stems of the words in a clause that name something measurable."""
    found = set()
    for match in re.finditer(
        r"(?P<before>\b(?:the|a|an|its|their|of|in|\w+e(?:r|st)) )?\b(?P<word>[a-z]+)\b", _NO_QUANTITY.sub("", pattern)
    ):
        word = stem(match["word"])
        is_verb = re.search(r"(?:ing|[^e]ed)$", match["word"]) or (word in _ALSO_VERBS and not match["before"])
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
