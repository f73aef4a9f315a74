import codecs

import pikepdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import capcli
from capcli.documents.opening import open_document
from capcli.documents.options import OcrEngine, ReadOptions
from capcli.errors import InputError
from tests.sources.projects import DRAFT, colour_at, copy_draft, extract, figure, make_project, plain_png


def read(main):
    return capcli.extract(main, ocr="none")


def test_the_draft_gives_its_figures_with_their_places_and_citations():
    figures = read(DRAFT / "main.tex")
    assert [(each.label, each.file, each.line, each.latex_label, each.original_caption) for each in figures] == [
        ("1", "sections/results.tex", 5, "fig:curves", "TODO"),
        ("2", "sections/results.tex", 11, "fig:latency", None),
        ("3", "sections/results.tex", 17, "fig:heatmap", "TODO"),
        ("4", "sections/analysis.tex", 5, "fig:two", "TODO: write this"),
        ("5", "sections/analysis.tex", 11, "fig:ablation", None),
    ]
    assert [len(each.mentions) for each in figures] == [1, 1, 0, 2, 0]
    assert figures[1].mentions[0].startswith("GradPrune more than halves") and "(Fig. 2)" in figures[1].mentions[0]
    assert "threshold τ=0.05, the weight distribution becomes bimodal (Figure 4b)" in figures[3].mentions[1]
    # A figure that nothing cites gets the text around it, and not that of its neighbours.
    assert [[text[:20] for text in figures[at].paragraphs] for at in (2, 4)] == [
        ["The method is robust"],
        ["Finally, we remove e", "GradPrune makes spar"],
    ]
    # With OCR off, these words can only come from a graphic that has stayed a vector.
    assert {"Epoch", "GradPrune (ours)"} <= set(figures[0].ocr) and all(each.png for each in figures)


BODY = r"""
\newcommand{\fig}[3][0.5]{\begin{figure}\includegraphics[width=#1\linewidth]{#2}\caption{#3}\label{f:#2}\end{figure}}
\def\see#1{\autoref{f:#1}} \newif\iflong \longtrue \newenvironment{wide}{\begin{figure*}}{\end{figure*}}
Growth of \name is 5\% (\see{red}). % \see{green}
See \cref{f:left,f:wrap} and \url{http://a.example/%7E}. Figure 7 was typed. M\"uller's $x^2$--\ref{f:right} ends.
\fig{red}{By a macro.}
% \begin{figure}\caption{In a comment.}\end{figure}
\iffalse \ifx\a\b \fi \begin{figure}\caption{Dead.}\end{figure} \else \iflong \input sub/one \fi \fi
\begin{comment} \begin{figure}\caption{Hidden.}\end{figure} \end{comment}
\begin{verbatim} \begin{figure}\caption{Quoted.}\end{figure} \end{verbatim}
\begin{wide}
  \begin{subfigure}{.45\linewidth}\includegraphics[width=\linewidth]{red}
    \caption{Cold $\alpha$}\label{f:left}\end{subfigure}
  \subfloat[Warm\label{f:right}]{\includegraphics[width=.45\linewidth]{blue}}
  \caption[Short]{Two panels.\label{f:both}}
\end{wide}
\begin{table}\includegraphics{red}\caption{A table.}\end{table}
\begin{figure}
  \begin{minipage}{.4\linewidth}\includegraphics{green}\caption{First of two.}\end{minipage}
  \begin{minipage}{.4\linewidth}\includegraphics{blue}\caption{Second of two.}\end{minipage}
  \begin{minipage}{.1\linewidth}\begin{tabular}{l}x\end{tabular}\captionof{table}{Beside them.}\end{minipage}
\end{figure}
\subfile{sub/two}
\begin{center}\includegraphics{GREEN.png}\par\captionof{figure}{Not floating.}\end{center}
An icon \includegraphics[height=1em]{red} is no figure.
\setcounter{figure}{0}\renewcommand{\thefigure}{S\arabic{figure}}
\begin{figure}\caption{Above.}\includegraphics[trim=120 0 0 0,clip]{halves}\caption*{Source: us}\end{figure}
"""


def test_figures_are_found_however_they_are_written(tmp_path):
    files = {
        "sub/one.tex": r"\begin{wrapfigure}{r}{3cm}\includegraphics{deep}"
        r"\caption{Wrapped.}\label{f:wrap}\end{wrapfigure}",
        "sub/two.tex": "\\documentclass[../main]{subfiles}\\begin{document}\n"
        f"{figure('Sub.', 'own')}\\end{{document}}",
        "sub/own.png": plain_png("red"),
        "art/deep.png": plain_png("green"),
        "own.sty": r"\newcommand{\name}{Net\xspace}\def\@private{\csname x\endcsname}",
    }
    main = make_project(tmp_path, BODY, r"\usepackage{own}\graphicspath{{none/}{art/}}", files=files)
    halves = Image.new("RGB", (240, 80), "red")
    halves.paste("blue", (120, 0, 240, 80))
    halves.save(tmp_path / "halves.png")
    figures = read(main)
    assert [(each.label, each.original_caption, colour_at(each.png, 0.2, 0.3)) for each in figures] == [
        ("1", "By a macro.", "red"),
        ("2", "Wrapped.", "green"),
        ("3", "Two panels.", "red"),
        ("4", "First of two.", "green"),
        ("5", "Second of two.", "blue"),
        ("6", "Sub.", "red"),
        ("7", "Not floating.", "green"),
        ("S1", "Above.", "blue"),
    ]
    assert figures[0].mentions == ("Growth of Net is 5% (Figure 1).",)
    assert figures[1].mentions == ("See Figures 3a and 2 and http://a.example/%7E.",)
    assert figures[2].mentions[1] == "Müller's x^2–3b ends." and figures[6].mentions == ("Figure 7 was typed.",)
    assert figures[2].ocr == ("(a) Cold α", "(b) Warm") and colour_at(figures[2].png, 0.8, 0.3) == "blue"
    assert (figures[2].latex_label, figures[5].file, figures[5].line) == ("f:both", "sub/two.tex", 4)


CURVES, HEATMAP = (rf"\includegraphics[width=.45\linewidth]{{{name}}}" for name in ("curves", "heatmap"))


@pytest.mark.parametrize(
    "panels",
    [
        rf"\subfloat[Speed]{{{CURVES}}} \subfloat[Grid]{{{HEATMAP}}}",
        rf"\begin{{tabular}}{{cc}}{CURVES} & {HEATMAP}\\ (a) Speed & (b) \emph{{Grid}}\end{{tabular}}",
        r"\gridline{\fig{curves}{.45\textwidth}{(a) Speed} \fig{heatmap}{.45\textwidth}{(b) Grid}}",
    ],
    ids=["subfloat", "typed", "gridline"],
)
def test_vector_subfigures_are_measured_as_lettered_panels(tmp_path, panels):
    files = {name: (DRAFT / "figs" / name).read_bytes() for name in ("curves.pdf", "heatmap.pdf")}
    main = make_project(tmp_path, rf"\begin{{figure}}{panels}\caption{{Both.}}\end{{figure}}", files=files)
    left, right = extract(main, "--panels").records[0]["panels"]
    assert [(each["label"], each["subcaption"], each["kind"]) for each in (left, right)] == [
        ("a", "Speed", "line"),
        ("b", "Grid", "heatmap"),
    ]
    assert left["x"]["title"] == "Epoch" and left["bbox"][2] < right["bbox"][0]


def test_a_graphic_that_relies_on_the_first_colour_space_keeps_its_white(tmp_path):
    pdf = pikepdf.new()
    pdf.add_blank_page(page_size=(100, 100)).Contents = pdf.make_stream(b"1 sc 0 0 99 99 re f 1 0 0 rg 0 0 50 99 re f")
    pdf.save(tmp_path / "mac.pdf")
    (found,) = read(make_project(tmp_path, figure(graphic="mac")))
    assert (colour_at(found.png, 0.2), colour_at(found.png, 0.8)) == ("red", (255, 255, 255))


@pytest.mark.parametrize(("options", "is_one_row"), [("preprint", True), ("reprint", False)])
def test_graphics_wrap_at_the_width_of_their_column(tmp_path, options, is_one_row):
    main = make_project(tmp_path, figure().replace("3cm]{red}", r"7cm]{red} \includegraphics[width=7cm]{blue}"))
    main.write_text(main.read_text().replace("{article}", f"[{options}]{{revtex4-2}}"))
    assert colour_at(read(main)[0].png, 0.8, 0.2) == ("blue" if is_one_row else "red")


def test_a_macros_name_may_go_on_with_a_digit(tmp_path):
    main = make_project(tmp_path, figure(r"Uptake of \co2 in 2 days."), r"\def\co2{CO$_2$}")
    assert read(main)[0].original_caption == "Uptake of CO_2 in 2 days."


def test_chapters_and_appendices_number_their_figures(tmp_path):
    body = rf"\chapter{{A}}{figure()}{figure()}\chapter*{{B}}\chapter{{C}}{figure()}\appendix\chapter{{D}}{figure()}"
    assert [each.label for each in read(make_project(tmp_path, body, kind="report"))] == ["1.1", "1.2", "2.1", "A.1"]


def test_a_picture_that_cannot_be_made_comes_from_the_compiled_pdf_or_is_announced(tmp_path):
    main = copy_draft(tmp_path)
    (main.parent / "figs" / "curves.pdf").unlink()
    done = extract(main)
    assert "curves.pdf is missing. Its picture is taken from main.pdf, page 1" in done.err
    assert "GradPrune (ours)" in done.records[0]["ocr"]
    # Now the PDF is out of date, and its figure 1 is another one.
    (main.parent / "sections" / "intro.tex").write_text(r"\begin{figure}\tikz\draw (0,0);\caption{TODO}\end{figure}")
    done = extract(main, "--out", tmp_path / "out")
    assert "Figure 1 (sections/intro.tex:1): TeX draws it (tikz). It has no picture" in done.err
    assert [each["image"] for each in done.records[:2]] == [None, None] and done.records[1]["mentions"]


def test_a_resumed_run_notices_a_changed_section_or_graphic_but_not_a_compilation(tmp_path):
    main = make_project(tmp_path / "paper", r"\input{part}", files={"part.tex": figure("Old words.")})

    def run():
        done = extract(main, "--out", tmp_path / "out")
        record = done.records[0]
        return (
            "1 done" in done.err,
            record["original_caption"],
            colour_at((tmp_path / "out" / record["image"]).read_bytes()),
        )

    assert run() == (True, "Old words.", "red")
    main.with_suffix(".pdf").write_bytes((DRAFT / "main.pdf").read_bytes())
    assert run() == (False, "Old words.", "red")
    (main.parent / "part.tex").write_text(figure("New words."))
    assert run() == (True, "New words.", "red")
    (main.parent / "red.png").write_bytes(plain_png("blue"))
    assert run() == (True, "New words.", "blue")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("%x", r"\usepackage[latin1]{inputenc}").encode("latin-1"),
        lambda text: text.encode("cp1252"),
    ],
    ids=["crlf", "cr", "bom", "latin1", "undeclared"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, save):
    main = make_project(tmp_path, "Die Größe % no\nin \\ref{fig:one}.\n\nOther.\n" + figure("Größe\nder Bäume."), "%x")
    main.write_bytes(save(main.read_text(encoding="utf-8")))
    (found,) = read(main)
    assert (found.original_caption, found.paragraphs, found.line) == ("Größe der Bäume.", ("Die Größe in 1.",), 11)


def test_pasted_spaces_and_codes_are_not_text_and_an_empty_input_is_named(tmp_path):
    body = "\x1b[32mOurs\\\xa0wins\0 in \\figureref{f}.\\input{none}\n"
    body += r"\begin{figure}\floatconts{f}{\caption{Red.}}{\includegraphics{red}}\end{figure}"
    done = extract(make_project(tmp_path, body, files={"none.tex": ""}))
    assert done.records[0]["mentions"] == ["Ours wins in Figure 1."] and "main.tex:5: none.tex is empty" in done.err


def test_nothing_outside_the_folder_is_read_and_no_link_is_followed(tmp_path):
    (tmp_path / "outer.tex").write_text(figure("From outside."))
    (tmp_path / "outer.png").write_bytes(plain_png("blue"))
    body = rf"\input{{../outer}}\input{{{tmp_path.as_posix()}/outer}}\input{{link}}\input{{up/outer}}" + figure(
        "Own.", "../outer"
    )
    main = make_project(tmp_path / "paper", body)
    (main.parent / "link.tex").symlink_to(tmp_path / "outer.tex")
    (main.parent / "up").symlink_to(tmp_path)
    done = extract(main, "--out", tmp_path / "out")
    assert [(each["original_caption"], each["image"]) for each in done.records] == [("Own.", None)]
    assert done.err.count("lies outside the main file's folder") == 3 and done.err.count("lies behind a link") == 2


def test_cycles_and_floods_are_refused(tmp_path, monkeypatch):
    files = {"a.tex": r"\input{b}", "b.tex": r"\include{a}"}
    done = extract(make_project(tmp_path, r"\input{a}", files=files))
    assert done.code == 3 and "a.tex includes itself: a.tex -> b.tex -> a.tex" in done.err
    assert "nested groups" in extract(make_project(tmp_path, "{" * 5000)).err
    monkeypatch.setattr("capcli.documents.latex.source.expansion.FREE_NODES", 5000)
    main = make_project(tmp_path, r"\def\twice#1{#1#1}\twice\twice")
    with pytest.raises(InputError, match="expand without end"), open_document(str(main), ReadOptions()):
        pass


PIECES = r"""{ } [ ] $ % #1 ## \\ \def \x \x \let \newcommand \newenvironment \begin \end {figure} {document} {minipage}
\caption \label \ref \cref \includegraphics {none} \iffalse \ifx \ifnum \else \fi \input \subfloat \captionof , = 1 a
\par \Description \verb| \frac \' \setcounter \thefigure \arabic \endinput \NewDocumentCommand \ifthenelse \epsfig"""


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("broken")


@given(st.lists(st.sampled_from([*PIECES.split(), " ", "\n", "\n\n", figure()[:14]]), max_size=40))
def test_broken_latex_is_read_without_a_crash_and_hides_no_earlier_figure(scratch, pieces):
    main = make_project(scratch, figure("Sound.") + "\n" + "".join(pieces))
    with open_document(str(main), ReadOptions(ocr=OcrEngine.NONE)) as document:
        assert document.figures[0].original_caption == "Sound."
