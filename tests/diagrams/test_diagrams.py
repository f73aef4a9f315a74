"""Diagrams and photographs, as `extract --panels` reads them."""

import random
from functools import partial

import pytest
from PIL import Image

from tests.diagrams import drawings
from tests.helpers import run_cli

NAMED = (
    "trial",
    "network",
    "undirected",
    "bus",
    "annotated_plot",
    "graph_beside_plot",
    "matrix",
    "grid_of_photographs",
    "flat_drawing",
    "lettered_chains",
    "letters_in_one_drawing",
    "false_names",
    "centre_to_centre",
    "scans_and_colour_bar",
    "named_scans",
    "named_colours",
)


def extract(path, *flags):
    result = run_cli("extract", path, "--panels", "--ocr", "none", "--format", "jsonl", *flags)
    assert result.code == 0, result.err
    return result.records


def pairs(panel, field="edges"):
    return set(map(tuple, panel[field]))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """The panels of each named drawing, and the edges drawn and read for each kind of head."""
    path, chance = tmp_path_factory.mktemp("diagrams") / "paper.pdf", random.Random(0)
    rings = [
        (
            partial(drawings.ring_of_nodes, seed=seed, head=head),
            chance.uniform(0.6, 1.4),
            f"#{chance.randrange(160):02x}4070",
        )
        for seed, head in enumerate(drawings.HEADS)
    ]
    drawn = drawings.write_paper(path, [*((getattr(drawings, name), 1, "black") for name in NAMED), *rings])
    found = zip((record["panels"] for record in extract(path)), drawn, strict=True)
    return dict(zip((*NAMED, *drawings.HEADS), found, strict=True))


@pytest.mark.parametrize("head", drawings.HEADS)
def test_random_graphs_are_read_whole_at_any_size_and_in_any_colour(read, head):
    [panel], edges = read[head]
    assert panel["kind"] == "diagram"
    assert pairs(panel) == edges


def test_a_flow_chart_keeps_its_texts_forks_and_twin_boxes(read):
    [panel], _ = read["trial"]
    assessed = "Assessed for eligibility (n = 90)"
    assert pairs(panel) == {
        (assessed, "Excluded (n = 10): Declined (n = 4); Too young (n = 6)"),
        (assessed, "Randomised"),
        ("Randomised", "Drug"),
        ("Randomised", "Placebo"),
        ("Drug", "Analysed (1)"),
        ("Placebo", "Analysed (2)"),
    }
    assert panel["nodes"][0] == assessed
    assert "Lost (n = 2)" in panel["nodes"]


def test_pictures_groups_and_bare_text_are_nodes_and_labels_and_legends_are_not(read):
    [panel], _ = read["network"]
    flow = {("Input scan", "Encoder"), ("Encoder", "Decoder"), ("Decoder", "Mask"), ("Convolution", "Pooling")}
    assert pairs(panel) == flow
    assert panel["phrases"] == ["features", "Forward", "Backward"]


def test_lines_without_heads_get_no_direction(read):
    [panel], _ = read["undirected"]
    assert not panel["edges"]
    assert {frozenset(link) for link in panel["links"]} == {frozenset(each) for each in ("AB", "BD", "AC")}


def test_a_shared_line_gives_no_edges(read):
    [panel], _ = read["bus"]
    assert panel["nodes"] == ["Sensor", "Camera", "Display", "Storage"]
    assert not panel["edges"]


def test_a_plot_with_an_arrow_is_no_diagram(read):
    [panel], _ = read["annotated_plot"]
    assert panel["kind"] != "diagram"


def test_a_graph_beside_a_plot_is_not_its_legend(read):
    (plot, *rest), _ = read["graph_beside_plot"]
    assert [series["name"] for series in plot["series"]] == [None]
    assert {edge for panel in rest for edge in pairs(panel)} == set(map(tuple, ("AB", "CD", "EF", "BD", "DF")))


def test_a_matrix_is_no_chart(read):
    [panel], _ = read["matrix"]
    assert (panel["kind"], panel["x"], panel["y"]) == ("other", None, None)


def test_photographs_in_one_bitmap_are_panels_with_their_titles(read):
    panels, _ = read["grid_of_photographs"]
    assert [panel["kind"] for panel in panels] == ["picture"] * 6
    assert [panel["title"] for panel in panels] == ["Input", "Baseline", "Ours", None, None, None]
    assert panels[4]["bbox"] == pytest.approx([261, 406, 357, 502], abs=2)


def test_a_flat_drawing_is_no_photograph_and_gives_whole_phrases(read):
    [panel], _ = read["flat_drawing"]
    assert panel["kind"] == "other"
    assert panel["phrases"] == ["Northern study area", "Lake"]


def test_each_letter_has_its_own_drawing_and_its_whole_subcaption(read):
    panels, _ = read["lettered_chains"]
    assert [(panel["label"], panel["subcaption"], panel["edges"]) for panel in panels] == [
        ("a", "A forward model of the time-varying data", [["Cause", "Effect"]]),
        ("b", "A reverse model", [["Signal", "Noise"]]),
    ]


def test_a_drawing_that_takes_in_two_letters_has_neither(read):
    [panel], _ = read["letters_in_one_drawing"]
    assert (panel["label"], panel["subcaption"]) == (None, None)
    assert panel["phrases"] == ["(a) At home", "(b) At work"]


def test_cells_hidden_text_and_the_labels_of_arrows_and_corners_name_no_node(read):
    [panel], _ = read["false_names"]
    assert pairs(panel) == {("Source", "Store")}


def test_arrows_that_meet_in_a_node_are_no_fork(read):
    [panel], _ = read["centre_to_centre"]
    assert pairs(panel) == {("A", "B"), ("B", "C"), ("B", "D")}


def test_a_pale_scan_in_a_row_of_photographs_is_a_picture_and_a_colour_bar_is_not(read):
    panels, _ = read["scans_and_colour_bar"]
    assert [panel["kind"] for panel in panels] == ["picture"] * 3


def test_photographs_in_named_rows_and_columns_are_no_heat_map(read):
    assert [panel["kind"] for panel in read["named_colours"][0]] == ["heatmap"]
    assert {panel["kind"] for panel in read["named_scans"][0]} == {"picture"}


def test_debug_saves_a_picture_of_each_reading(tmp_path):
    drawings.write_paper(tmp_path / "paper.pdf", [(drawings.trial, 1, "black")])
    [record] = extract(tmp_path / "paper.pdf", "--debug", "--out", tmp_path / "out")
    [path] = (tmp_path / "out" / "debug").glob(f"*/{record['id']}.png")
    with Image.open(path) as picture:
        assert (215, 25, 28) in {colour for _, colour in picture.getcolors(1 << 20)}
