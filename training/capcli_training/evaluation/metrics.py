"""BLEU and ROUGE from their reference libraries, kept per caption so that any set of captions can be summed up."""

import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from nltk.stem.porter import PorterStemmer
from nltk.translate.bleu_score import sentence_bleu
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenize import tokenize
from sacrebleu.metrics.bleu import BLEU

from capcli.text.labels import strip_label
from capcli_training.data.dataset import Example
from capcli_training.evaluation.bootstrap import Estimate, Numbers, resampled_sums
from capcli_training.evaluation.options import BLEU_METRICS, METRICS, ORDERS, ROUGE_METRICS, Protocol


class _Tokenizer:
    """rouge_score's own stemming tokenizer, but each word is stemmed only once."""

    def __init__(self) -> None:
        self.stem = cache(PorterStemmer().stem)

    def tokenize(self, text: str) -> list[str]:
        return list(tokenize(text, self))


_ROUGE_L = RougeScorer(["rougeL"], tokenizer=_Tokenizer())


def rouge_l(reference: str, caption: str) -> float:
    return float(_ROUGE_L.score(reference, caption)["rougeL"].fmeasure)


@dataclass(frozen=True)
class Measures:
    """Each array has one row per caption."""

    papers: Sequence[str]
    averaged: dict[str, Numbers]
    """The metrics that are means over the captions."""
    counts: Numbers | None
    """What corpus BLEU is computed from, where the protocol uses it."""

    @classmethod
    def take(cls, examples: Sequence[Example], captions: Sequence[str], protocol: Protocol) -> Self:
        pairs = [
            (_prepare(_reference(example, protocol), protocol), _prepare(caption, protocol))
            for example, caption in zip(examples, captions, strict=True)
        ]
        scorer = RougeScorer(ROUGE_METRICS, tokenizer=_Tokenizer())
        rouges = [scorer.score(*pair) for pair in pairs]
        averaged = {name: np.array([each[name].fmeasure for each in rouges], dtype=float) for name in ROUGE_METRICS}
        papers = [example.figure.document for example in examples]
        if protocol is Protocol.SCICAP:
            return cls(papers, dict(zip(BLEU_METRICS, _sentence_bleus(pairs).T, strict=True)) | averaged, None)
        return cls(papers, averaged, _bleu_counts(pairs))

    def estimates(self, chosen: Sequence[int]) -> dict[str, Estimate]:
        """Every metric, from 0 to 1, over the captions at these places."""
        counts = [] if self.counts is None else [self.counts]
        rows = np.column_stack([np.ones(len(self.papers)), *self.averaged.values(), *counts])[list(chosen)]
        sums = resampled_sums(rows, [self.papers[place] for place in chosen])
        values = {name: sums[:, column] / sums[:, 0] for column, name in enumerate(self.averaged, 1)}
        if counts:
            draws = sums[:, 1 + len(self.averaged) :].astype(int).tolist()
            for name, order in zip(BLEU_METRICS, ORDERS, strict=True):
                values[name] = np.array([_corpus_bleu(draw, order) for draw in draws])
        return {name: Estimate.of(values[name]) for name in METRICS}


def _reference(example: Example, protocol: Protocol) -> str:
    caption = example.figure.original_caption or ""
    if protocol is Protocol.STANDARD:
        return caption
    label = example.printed_label or (f"Figure {example.figure.label}:" if example.figure.label else "")
    return f"{label} {caption}"


def _prepare(text: str, protocol: Protocol) -> str:
    line = " ".join(unicodedata.normalize("NFC", text).split())
    return line.lower() if protocol is Protocol.SCICAP else strip_label(line)


def _sentence_bleus(pairs: Sequence[tuple[str, str]]) -> Numbers:
    weights = [(1 / order,) * order for order in ORDERS]
    with warnings.catch_warnings():
        # NLTK advises smoothing for each caption without a matching 4-gram. The challenge uses none.
        warnings.simplefilter("ignore")
        return np.array([sentence_bleu([truth.split()], text.split(), weights) for truth, text in pairs], dtype=float)


def _bleu_counts(pairs: Sequence[tuple[str, str]]) -> Numbers:
    bleu = BLEU()
    scores = [bleu.corpus_score([text], [[truth]]) for truth, text in pairs]
    return np.array([[each.sys_len, each.ref_len, *each.counts, *each.totals] for each in scores], dtype=float)


def _corpus_bleu(counts: list[int], order: int) -> float:
    length, reference_length, *grams = counts
    matched, written = grams[:order], grams[len(ORDERS) :][:order]
    return BLEU.compute_bleu(matched, written, length, reference_length, "exp", max_ngram_order=order).score / 100
