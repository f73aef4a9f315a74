from pathlib import Path

from capcli.documents.pdf.figures.evidence import BIAS, WEIGHTS
from capcli_training.trainer.regions import main


def test_the_shipped_weights_are_those_that_the_labelled_regions_give(capsys):
    main(Path(__file__).parents[2] / "labels" / "regions.csv")
    assert capsys.readouterr().out.splitlines()[:2] == [f"WEIGHTS = {WEIGHTS}", f"BIAS = {BIAS}"]
