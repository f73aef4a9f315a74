"""A text's claims against what its figure shows."""

from dataclasses import replace
from pathlib import Path
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.claims import verdicts
from capcli.checking.contradictions import find_contradictions
from capcli.checking.facts import fact_sheet
from capcli.checking.rater import Rater
from capcli.panel import Panel
from tests.checking.charts import BARS, CURVES, LOSS, lettered, line
from tests.helpers import run_cli

PAPER = Path(__file__).parents[1] / "data" / "claims" / "true_and_false_captions.pdf"
BOTH = lettered(CURVES, BARS)
PIECES = "Dense Phone (a) ( ) , . and 1e9 -3 % is than in red 0 higher falls § two"


@pytest.mark.parametrize(
    ("panels", "claim", "shown"),
    [
        ([CURVES], "Dense, drawn in green, is the baseline.", "“Dense, drawn in green”: Dense is blue."),
        ([CURVES], "The purple curve shows our method.", "GradPrune (ours) is red"),
        ([CURVES], "Dense and GradPrune are red and blue, respectively.", "Dense is blue"),
        ([CURVES], "Accuracy of Dense (dashed line).", "Dense is a solid line"),
        ([CURVES], "GradPrune reaches 39%.", "GradPrune (ours) is 93%"),
        ([CURVES], "At epoch 10, Dense is at about 40%.", "Dense is 70% at Epoch 10"),
        ([CURVES], "Random pruning plateaus near 90%.", "is 70%"),
        ([CURVES], "The accuracy of Dense decreases over training.", "Dense rises from 40% to 85%"),
        ([CURVES], "Random pruning outperforms Dense.", "Random pruning has 70% and Dense 85%"),
        ([CURVES], "Dense ends with the highest accuracy.", "GradPrune (ours) 93%"),
        ([CURVES], "Random pruning beats Dense at every model size.", "Random pruning has 70% and Dense 85%"),
        ([CURVES], "Learning curves of five methods.", "the figure has three"),
        ([BARS], "Dense is faster than Sparse on every device.", "Dense has 20 ms and Sparse 12 ms"),
        ([BARS], "Sparse takes 90 ms on the phone.", "Sparse is 52 ms for Phone"),
        ([BARS], "Latency is lowest on the laptop.", "Laptop has 30 ms and Server 12 ms"),
        ([LOSS], "The loss is lowest at epoch 40.", "lowest at 20"),
        (BOTH, "(a) Accuracy. (b) Energy use.", "panel (b) shows Latency (ms)"),
        (BOTH, "Left: latency. Right: accuracy.", "panel (a) shows Accuracy (%)"),
        (BOTH, "(a) Accuracy. (b) Latency. (c) Memory.", "“(c)”: there are only two panels."),
        (BOTH, "The three panels compare the methods.", "there are two panels"),
    ],
)
def test_a_false_claim_is_quoted_with_what_the_figure_shows(panels, claim, shown):
    assert shown in " ".join(find_contradictions(claim, panels))


@pytest.mark.parametrize(
    ("panels", "claim"),
    [
        ([CURVES], "Dense (blue), Random pruning (dashed green) and GradPrune (red)."),
        ([CURVES], "Blue, Dense; green, Random pruning; red, GradPrune."),
        ([CURVES], "The black arrow marks where Dense is passed."),
        ([CURVES], "GradPrune reaches about 90%, 8 points above Dense."),
        ([CURVES], "GradPrune reaches 80% earlier than Random pruning."),
        ([CURVES], "Dense does not outperform GradPrune."),
        ([CURVES], "Dense is better than GradPrune at first."),
        ([CURVES], "GradPrune has a lower variance than Dense."),
        ([CURVES], "Among the baselines, Dense is best."),
        ([CURVES], "Accuracy falls as the sparsity grows."),
        ([CURVES], "The gap between Dense and Random pruning shrinks."),
        ([CURVES], "Mean of five runs with 90% sparsity, averaged over four models."),
        ([BARS], "Sparse is better than Dense (lower is better)."),
        ([BARS], "Sparse is 2 times faster, and Dense needs 40% more memory."),
        ([LOSS], "The loss decreases, and then increases after epoch 20."),
        (BOTH, "(a) Accuracy. (b) Held-out data."),
        (BOTH, "(a) Acc. over training. (b) Running time."),
        ([replace(CURVES, complete=False)], "Learning curves of five methods."),
        ([CURVES, Panel(kind="other")], "Dense decreases, in the three panels."),
    ],
)
def test_a_true_or_uncheckable_claim_passes(panels, claim):
    assert find_contradictions(claim, panels) == ()


@given(st.lists(st.lists(st.integers(0, 100), min_size=6, max_size=6), min_size=1, max_size=3))
def test_no_fact_contradicts_its_own_figure(rows):
    looks = zip(("Alpha", "Beta", "Gamma"), ("#1f77b4", "#d62728", "#2ca02c"), rows, strict=False)
    panels = [replace(CURVES, series=tuple(line(*each) for each in looks))]
    assert find_contradictions(" ".join(fact_sheet(panels)), panels) == ()


@given(st.lists(st.sampled_from(PIECES.split())))
def test_any_words_can_be_checked(words):
    assert all(each.startswith("“") for each in find_contradictions(" ".join(words), BOTH))


def test_score_finds_the_false_captions_caps_their_ratings_and_gates(tiny_evaluator, tmp_path, monkeypatch):
    monkeypatch.setattr(Rater, "_level", lambda *_: 5.0)
    flags = [PAPER, "--evaluator", tiny_evaluator, "--runtime", "torch", "--out", tmp_path, "--format", "json"]
    done = run_cli("score", *flags, "--fail-on", "Contradictions, placeholder")
    records = {int(each["label"]): each for each in done.records}
    assert [label for label, each in records.items() if each["contradictions"]] == [2, 3, 4, 10]
    assert "“Dense (purple)”: Dense is blue." in records[2]["contradictions"]
    kinds = {label: records[label]["remark_kinds"] for label in (5, 6, 12)}
    assert "mismatch" in kinds[5] and "padding" in kinds[6] and "placeholder" in kinds[12]
    assert [records[label]["original_rating"] for label in (1, 2, 4, 6, 9, 10)] == [5, 4, 4, 1, 5, 2]
    assert done.code == 1 and done.err.count("Gate failed") == 6 and "Dense is blue" in done.err
    assert run_cli("score", *flags, "--fail-on", "uncited").code == 0
    assert "--fail-on takes" in run_cli("score", *flags, "--fail-on", "typo").err


@pytest.mark.parametrize(("name", "least_caught"), [("developed", 0.8), ("unseen", 0.65)])
def test_the_wordings_of_a_writer_who_does_not_know_the_rules(name, least_caught):
    judged = list(verdicts(PAPER.with_name(f"{name}.toml")))
    assert mean(bool(each.found) for each in judged if each.is_false) >= least_caught
    assert mean(bool(each.found) for each in judged if not each.is_false) <= 0.04


def test_on_an_axis_that_runs_backwards_a_trend_is_checked_only_if_it_names_the_axis():
    backwards = [replace(CURVES, x=replace(CURVES.x, range=(50, 0)))]
    assert find_contradictions("The accuracy of Dense falls.", [CURVES])
    assert not find_contradictions("The accuracy of Dense falls.", backwards)
    assert find_contradictions("The accuracy of Dense falls with the epoch.", backwards)
