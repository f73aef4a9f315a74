import pytest
from hypothesis import given
from hypothesis import strategies as st

from capcli.checking.support import unsupported
from capcli.records import Figure
from capcli.text.words import one_line

FIGURE = Figure(
    id="a",
    document="a",
    source="a",
    label="3",
    original_caption="The author's 77 runs.",
    mentions=("Figure 3 has ResNet50 and an LSTM on 1,000 images of CIFAR-10.",),
    ocr=("0.50", "Adam"),
)


@pytest.mark.parametrize(
    ("caption", "missing"),
    [
        ("Error of ResNet-50 and LSTMs with Adam on 1000 images, at 0.5.", ()),
        ("Error of ResNet 50 on CIFAR.", ()),
        ("Loss. Left: Training of an LSTM-based model (Right) on the Y-axis.", ()),
        ("Error of ResNet-18 on CIFAR-100 and ImageNet, by Smith.", ("ResNet-18", "CIFAR-100", "ImageNet", "Smith")),
        ("Means of 77 runs at 0.05, 100 steps and 77 seeds.", ("77", "0.05", "100")),
    ],
)
def test_numbers_and_names_need_the_papers_support(caption, missing):
    assert unsupported(caption, FIGURE) == missing


@given(st.text("aAbB01.,- (:α_"))
def test_what_the_paper_says_is_supported_and_the_rest_is_quoted(text):
    assert all(each in one_line(text) for each in unsupported(text, FIGURE))
    assert unsupported(text, Figure(id="a", document="a", source="a", mentions=(text,))) == ()
