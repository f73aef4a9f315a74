"""Labels, citations and sentences in many wordings and scripts."""

import pytest

from capcli.text.citations import cited_keys, may_cite
from capcli.text.labels import parse_label, starts_other_float, strip_label
from capcli.text.leaks import CaptionGuard
from capcli.text.sentences import sentences


@pytest.mark.parametrize(
    ("caption", "number", "rest", "citation"),
    [
        ("Figure SPM.2: Growth", "SPM.2", "Growth", "see Figure SPM.2a"),
        ("Figure ES-1. Growth", "ES-1", "Growth", "see Figure ES-1."),
        ("Figure 2.SM.1 | Growth", "2.SM.1", "Growth", "see Figure 2.SM.1"),
        ("eFigure 1. Growth", "S1", "Growth", "(eFigure 1 in the Supplement)"),
        ("Рисунок Б.1 – Рост", "Б.1", "Рост", "на рисунке Б.1 видно"),
        ("Рисунок А.2 — Рост", "А.2", "Рост", "(рис. A.2)"),
        ("Appendix 2—figure 3. Growth", "A2.3", "Growth", "(Appendix 2—figure 3B)"),
        ("Box 1, Figure 2 | Growth", "B1.2", "Growth", "in Box 1, Figure 2"),
        ("Figure B. Growth", "B", "Growth", "Figures A–C show"),
        ("Fig. C: Growth", "C", "Growth", "Figs. A and C show"),
        ("F I G U R E 1 2 Growth", "12", "Growth", "in Figure 12"),
        ("F I G . 3 . Growth", "3", "Growth", "in Fig. 3"),
        ("Figure 1 2 ways to grow", "1", "2 ways to grow", "in Figure 1"),
        ("Graph 1. Growth", "1", "Growth", "in Graph 1 we"),
        ("Photo 2: Bark", "2", "Bark", "Photos 1 and 2"),
        ("Map 3 The site", "3", "The site", "see map 3"),
        ("Scheme 2. Route", "2", "Route", "Schemes 1-3"),
        ("Figure. A map of the site", "", "A map of the site", "It grew (Figure)."),
        ("Figure: Growth", "", "Growth", "The Figure shows it."),
        ("Figure No. 4: Growth", "4", "Growth", "see figure no. 4"),
        ("Fig-4: Growth", "4", "Growth", "see Fig-4"),
        ("Figure 3-1. Growth", "3-1", "Growth", "Figures 3-1 and 3-2 show"),
        ("Figure 3‑4 Growth", "3-4", "Growth", "Figures 3-2 to 3-5 show"),
        ("Figure 2–10: Growth", "2–10", "Growth", "Figure 2-10(b) shows"),
        ("图 1 中国的产量", "1", "中国的产量", "如图1所示"),
        ("图3-2系统结构", "3-2", "系统结构", "见图3-1～图3-3。"),
        ("圖十二、系統架構", "12", "系統架構", "如圖十二所示"),
        ("图表2：产量", "2", "产量", "见图表1、2"),
        ("図１　処理の手順", "1", "処理の手順", "手順を図1に示す"),
        ("図-2.1 処理の手順", "2.1", "処理の手順", "図－2.1より"),
        ("第3図 処理の手順", "3", "処理の手順", "これを第3図に示す"),
        ("Fig.5 処理の手順", "5", "処理の手順", "手順をFig.5に示す"),
        ("<그림 2-1> 처리 절차", "2-1", "처리 절차", "<그림 2-1>과 같이"),
        ("[그림 3] 처리 절차", "3", "처리 절차", "그림 2와 3은"),
        ("الشكل رقم (٢): أوراق شجرة", "2", "أوراق شجرة", "كما بالشكل (2) أدناه"),
        ("ش\u037aل ٢‐١: یک گراف", "2-1", "یک گراف", "در ش\u037aل ٢‐١ دیده"),
        ("• Figure 5.1 Growth", "5.1", "Growth", "in Figure 5.1, we see"),
        ("Figure SPM.3a | Growth", "SPM.3a", "Growth", "see Figure SPM.3a"),
        ("شکل ۳- برگ درخت", "3", "برگ درخت", "در شکل ۳ دیده"),
    ],
)
def test_a_label_and_its_citation(caption, number, rest, citation):
    label = parse_label(caption)
    assert (label.number, label.rest, strip_label(caption)) == (number, rest, rest)
    assert may_cite([citation])
    assert label.key in cited_keys(citation, {label.key})


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Scheme 1 and Figure 2", {"scheme 1", "2"}),
        ("Appendix 1—figure 1", {"A1.1"}),
        ("Appendix B, Figure 7", {"7"}),
        ("eFigure 2", {"S2"}),
        ("Figure 3-4 and Figure 9", {"3-4", "9"}),
        ("Figures 1-2", {"1", "2"}),
        ("Figures 2A and B", {"2"}),
        ("Compare Figure 1 to Figure 4", {"1", "4"}),
        ("we configure 3 hosts, and figure a way out", set()),
    ],
)
def test_a_citation_names_no_other_figure(text, keys):
    assert cited_keys(text, {"3-4"}) == keys


@pytest.mark.parametrize(
    "text",
    ["图1所示的结果", "图 2 给出了结果", "図3に示すように", "그림 1과 같이", "Figure A shows it", "Image 1", "Photos"],
)
def test_a_sentence_keeps_its_start(text):
    assert strip_label(text) == text


def test_tables_in_other_scripts():
    assert all(
        map(starts_other_float, ["表 1 各地块", "表2-1　概要", "<표 1> 개요", "جدول (1): النتائج", "Table 3-1. Sites"])
    )
    assert not any(map(starts_other_float, ["表1所示", "表2に示す", "표 1과 같이", "表面温度", "Table 3-1 shows"]))


def test_sentences_without_spaces():
    parts = ["误差为0.5，如图1所示。", "真的吗？", "「はい。」", "結果を図2に示す．", "结果很好.", "完"]
    assert sentences("".join(parts)) == parts


def test_a_caption_is_found_inside_a_sentence_without_spaces():
    assert CaptionGuard("叶片覆盖率的变化").scrub(["两组叶片覆盖率的变化如图1所示。"]) == ["两组 如图1所示。"]
