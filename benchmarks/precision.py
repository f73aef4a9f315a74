"""What a precision costs against fp32: the loss on the authors' captions, and ROUGE-L.

python -m benchmarks.precision DATASET
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import typer
from rouge_score.rouge_scorer import RougeScorer
from scipy.special import log_softmax

from capcli.captioning.options import PromptOptions
from capcli.captioning.prompt.caption import answer_tokens
from capcli.captioning.writer import Target, Writer
from capcli.models.source import DEFAULT_MODEL
from capcli.pipeline.loading import ModelPlan, plan_model
from capcli.runtime.backend import Array, Backend, Slots
from capcli.runtime.engine import forced_logits
from capcli.runtime.options import Precision, RunOptions, Runtime
from capcli_training.data.entries import nearest_level
from capcli_training.evaluation.systems import Split

GROUP = 16
# For a quality-aware model, of a caption that has no rating.
USUAL_LEVEL = 4
RESAMPLES = 2000


def remember_prompts(backend: Backend) -> dict[bytes, Array]:
    """The loss and the caption have the same prompt, which is then computed once."""
    encode, decode, known = backend.encode_image, backend.decode, {}

    def encode_once(pixels: Array, positions: Array) -> Array:
        if (key := pixels.tobytes()) not in known:
            known[key] = encode(pixels, positions)
        return known[key]

    def decode_once(embeddings: Array, positions: Array, slots: Slots, length: int) -> Array:
        if embeddings.shape[1] == 1:
            return decode(embeddings, positions, slots, length)
        if (key := embeddings.tobytes()) not in known:
            known[key] = decode(embeddings, positions, slots, length), slots.cache[..., :length, :].copy()
        logits, slots.cache[..., :length, :] = known[key]
        return logits

    backend.encode_image, backend.decode = encode_once, decode_once
    return known


def measure(plan: ModelPlan, targets: Sequence[Target]) -> Iterator[tuple[float, int, float]]:
    """For each figure: the summed loss, the number of its tokens, and ROUGE-L."""
    model, options = plan.load(), plan.prompt_options(PromptOptions())
    writer, scorer, remaining = Writer(model, options), RougeScorer(["rougeL"], use_stemmer=True), iter(targets)
    known = remember_prompts(model.backend)
    while group := list(islice(remaining, GROUP)):
        known.clear()
        authors = [each.figure.original_caption or "" for each in group]
        levels = [
            nearest_level(each.figure.original_rating or USUAL_LEVEL) if options.quality else None for each in group
        ]
        answers = [
            answer_tokens(*each, model.layout)[: options.max_tokens] for each in zip(authors, levels, strict=True)
        ]
        exchanges = [
            (each.tokens, each.images, answer) for each, answer in zip(map(writer.prompt, group), answers, strict=True)
        ]
        logits, tokens = forced_logits(model.backend, model.layout, exchanges, GROUP), np.concatenate(answers)
        losses = -log_softmax(logits, axis=1)[np.arange(len(tokens)), tokens]
        alone = ((place, [target]) for place, target in enumerate(group))
        written = {place: each.caption for place, [each] in writer.write(alone)}
        for place, each in enumerate(np.split(losses, np.cumsum(list(map(len, answers)))[:-1])):
            yield (
                each.sum(),
                len(each),
                scorer.score(authors[place], written[place].caption)["rougeL"].fmeasure,
            )


def main(dataset: Path, model: str = DEFAULT_MODEL, precision: Precision = Precision.AUTO, figures: int = 200) -> None:
    split = Split.read(dataset, "val")
    targets = [split.dataset.load(each) for each in split.examples[:figures]]
    papers = np.unique([each.figure.document for each in targets], return_inverse=True)[1]
    results = []
    for each in (precision, Precision.FP32):
        plan = replace(plan_model(model, RunOptions(Runtime.ONNX, precision=each)), batch_size=GROUP)
        results.append(np.array(list(measure(plan, targets))))
        loss, tokens, rouge = results[-1].sum(axis=0)
        print(f"{plan.precision}: loss {loss / tokens:.4f}, ROUGE-L {rouge / len(targets):.4f}", flush=True)
    rounded, exact = results
    changes, counts = np.bincount(papers, rounded[:, 2] - exact[:, 2]), np.bincount(papers)
    drawn = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))
    low, high = np.percentile(changes[drawn].sum(axis=1) / counts[drawn].sum(axis=1), [2.5, 97.5])
    print(
        f"{len(targets)} figures of {len(counts)} papers: loss {rounded[:, 0].sum() / exact[:, 0].sum() - 1:+.2%}, "
        f"ROUGE-L {changes.sum() / len(targets):+.4f} (95% interval by paper {low:+.4f} to {high:+.4f})"
    )


if __name__ == "__main__":
    typer.run(main)
