"""A small test split, and a model's captions for it."""

import json
import random

from capcli.records import Figure
from tests.datasets import write_dataset
from tests.helpers import make_png

WORDS = ("loss", "losses", "accuracy", "of", "the", "model", "models", "trained", "training", "over", "time,", "Runs")


def make_scored(folder, captions=None):
    """Four papers with 2, 3, 4 and 4 figures. Gives the figures and the predictions, which are also in a file."""
    chance = random.Random(0)
    figures, predictions = [], {}
    for paper, count in enumerate((2, 3, 4, 4)):
        for number in range(1, count + 1):
            words = chance.choices(WORDS, k=12)
            figure = Figure(
                id=f"{paper + 1}0{number}",
                document=f"paper-{paper}",
                source=f"paper-{paper}.pdf",
                page=number,
                label=str(number),
                original_caption=" ".join(words) + ".",
                mentions=(f"We plot the {words[0]} in Figure {number}.",),
                paragraphs=(f"All runs are alike. We plot the {words[0]} in Figure {number}.",),
                original_rating=number + 1.5,
                png=make_png(seed=len(figures)),
            )
            figures.append(figure)
            predictions[figure.id] = captions or " ".join(words[:7] + chance.choices(WORDS, k=3))
    write_dataset(folder / "data", {"test": figures})
    rows = (json.dumps({"id": name, "caption": caption}) + "\n" for name, caption in predictions.items())
    (folder / "predictions.jsonl").write_text("".join(rows))
    return figures, predictions
