"""Fit the weights that tell a figure without a caption from a table, a formula, a panel or a logo.

python -m capcli_training.trainer.regions labels/regions.csv
"""

import csv
from pathlib import Path

import numpy as np
import typer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from capcli.documents.pdf.figures.evidence import ENOUGH, STRONG, terms
from capcli.documents.pdf.figures.texture import Texture

INVERSE_PENALTY = 10  # less of a penalty makes no fewer mistakes in cross-validation
DECIMALS = 1


def main(labels: Path) -> None:
    with labels.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    measures = [terms(Texture(*(float(row[name]) for name in Texture._fields))) for row in rows]
    is_figure = np.array([row["is_figure"] == "1" for row in rows])
    # Newton's method reaches the optimum itself, so that every machine prints the same weights.
    model = LogisticRegression(C=INVERSE_PENALTY, solver="newton-cholesky", tol=1e-8).fit(measures, is_figure)
    print(f"WEIGHTS = {Texture(*model.coef_[0].round(DECIMALS).tolist())}")
    print(f"BIAS = {model.intercept_[0].round(DECIMALS)}")
    sources = [row["source"] for row in rows]
    odds = cross_val_predict(
        model, measures, is_figure, groups=sources, cv=LeaveOneGroupOut(), method="decision_function"
    )
    for least in (ENOUGH, STRONG):
        kept, refused = odds[is_figure] > least, odds[~is_figure] <= least
        print(
            f"With each source left out in turn, log-odds over {least} keep {kept.sum()} of {kept.size} figures "
            f"and refuse {refused.sum()} of {refused.size} other regions"
        )


if __name__ == "__main__":
    typer.run(main)
