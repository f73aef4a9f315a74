"""The baseline's vocabulary of whole words, and their vectors."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from capcli.errors import InputError, UsageError
from capcli.files import open_text, place
from capcli.models.pixels import Floats

SPECIAL_TOKENS = ("<pad>", "<start>", "<end>", "<unk>")
PAD, START, END, UNKNOWN = range(len(SPECIAL_TOKENS))
GLOVE_SIZE = 100

logger = logging.getLogger("capcli")


@dataclass(frozen=True)
class Words:
    tokenizer: Tokenizer
    vectors: torch.Tensor


def build_words(texts: Iterable[str], min_count: int, glove: Path | None) -> Words:
    """The most frequent words first. With GloVe, only those that it has."""
    splitter = _tokenizer([])
    normal = map(splitter.normalizer.normalize_str, texts)
    counts = Counter(word for text in normal for word, _ in splitter.pre_tokenizer.pre_tokenize_str(text))
    words = [word for word, count in counts.most_common() if count >= min_count]
    if not words:
        raise UsageError(f"no word occurs {min_count} times in the training captions: lower min_word_count")
    if glove:
        known = _read_glove(glove, set(words))
        logger.info("%s has %d of the captions' %d words.", glove, len(known), len(words))
        words = [word for word in words if word in known]
        vectors = torch.from_numpy(np.stack([known[word] for word in words]))
    else:
        logger.info("No GloVe file is named (--set glove=FILE), so the vectors of %d words are learned.", len(words))
        vectors = torch.empty(len(words), GLOVE_SIZE).uniform_(-1, 1)
    special = torch.empty(len(SPECIAL_TOKENS), vectors.shape[1]).uniform_(-1, 1)
    special[PAD] = 0
    return Words(_tokenizer(words), torch.cat([special, vectors]))


def _tokenizer(words: Iterable[str]) -> Tokenizer:
    ids = {word: index for index, word in enumerate([*SPECIAL_TOKENS, *words])}
    tokenizer = Tokenizer(models.WordLevel(ids, unk_token=SPECIAL_TOKENS[UNKNOWN]))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r"[^\p{L}\p{M}\p{N}]+"), behavior="removed")
    tokenizer.add_special_tokens(list(SPECIAL_TOKENS))
    return tokenizer


def _read_glove(path: Path, wanted: Collection[str]) -> dict[str, Floats]:
    """Each line is a word and its numbers. Only the lines of wanted words are parsed."""
    vectors: dict[str, Floats] = {}
    size = 0
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            word, *rest = line.split(maxsplit=1) or [""]
            if word not in wanted or word in vectors:
                continue
            values = "".join(rest).split()
            # word2vec's files open with their counts of words and numbers.
            if number == 1 and word.isdigit() and len(values) == 1:
                continue
            try:
                vectors[word] = np.array(values, np.float32)
            except ValueError as error:
                raise InputError(place(path, number), f"this is not a word and its vector ({error})") from error
            size = size or len(values)
            if not values or len(values) != size or not np.isfinite(vectors[word]).all():
                raise InputError(place(path, number), f"the vector of {word!r} is not {size or 'some'} finite numbers")
    if not vectors:
        raise InputError(str(path), "it has a vector for none of the captions' words; is it a GloVe text file?")
    return vectors
