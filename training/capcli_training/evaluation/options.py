"""The choices of `eval` and `study`. The command line imports this for --help, so it stays light."""

from enum import StrEnum

ORDERS = (1, 2, 3, 4)
BLEU_METRICS = tuple(f"bleu{order}" for order in ORDERS)
ROUGE_METRICS = (*(f"rouge{order}" for order in ORDERS), "rougeL")
METRICS = (*BLEU_METRICS, *ROUGE_METRICS)
AGREEMENT_METRICS = ("spearman", "qwk", "over_start", "over_moved", "over_worse")
HEADLINE = "rougeL"


class Protocol(StrEnum):
    STANDARD = "standard"
    SCICAP = "scicap"


class Grouping(StrEnum):
    PROFILES = "profiles"
    RATING = "rating"


class ReportFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "md"
    LATEX = "latex"
