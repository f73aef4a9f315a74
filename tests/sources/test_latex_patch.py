import random
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from capcli.documents.latex.writing.escaping import Escaper
from tests.chat_server import completion
from tests.helpers import run_cli
from tests.sources.projects import (
    annotate_from,
    apply_patch,
    contents,
    copy_draft,
    extract,
    figure,
    make_project,
)

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
ALT = {"alt_text": "A plain red box."}


def added(out):
    lines = (out / "changes.patch").read_bytes().decode("latin-1").split("\n")
    return [line[1:] for line in lines if line.startswith("+") and not line.startswith("+++")]


def compiles(main):
    done = subprocess.run(["pdflatex", "-halt-on-error", main.name], cwd=main.parent, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]


def test_the_patch_adds_alt_text_and_fills_only_placeholders(tmp_path):
    described = figure("Kept.", label="c").replace(r"\end", "\\Description{A person wrote this.}\n\\end")
    two = r"\begin{figure}\includegraphics{red}\includegraphics[alt={image1.png},]{blue}"
    two += r"\caption{\small TBD\label{d}}\end{figure}"
    body = "With $\\tau=0.5$ \\cite{he}, see Fig.~\\ref{b}.\n"
    body += figure("") + figure("Good words.", label="b") + described + two
    main = make_project(tmp_path / "paper", body, kind="acmart")
    before = contents(main.parent)
    caption = r"At τ=0.5 [he], 5% & $x_1^2$ cost $5 or $6, as in Fig. 2. $\input{x}$"
    texts = [{**ALT, "caption": caption, "long_description": "In full."}] + [{**ALT, "caption": "New."}] * 3
    done = annotate_from(main, tmp_path / "out", [{**each, "written_by": "model"} for each in texts], "--captions")
    assert done.code == 0 and contents(main.parent) == before
    assert added(tmp_path / "out") == [
        r"  \includegraphics[width=3cm, alt={A plain red box.}]{red}",
        r"  \caption{At $\tau=0.5$ \cite{he}, 5\% \& $x_1^2$ cost \$5 or \$6, as in Fig.~\ref{b}. "
        r"\$\textbackslash{}input\{x\}\$}\label{fig:one}",
        r"  \Description[{A plain red box.}]{In full.}",
        r"  \includegraphics[width=3cm, alt={A plain red box.}]{red}",
        r"  \Description{A plain red box.}",
        r"\begin{figure}\includegraphics[alt={A plain red box.}]{red}"
        r"\includegraphics[alt={Another part of figure 4.},]{blue}\caption{\small New.\label{d}}",
        r"\Description{A plain red box.}\end{figure}",
    ]
    assert [each.get("caption") for each in done.records] == [caption, None, None, "New."]
    assert done.records[2]["alt_text"] == "A person wrote this." and "--replace" in done.err


def test_a_written_caption_gives_way_only_to_a_reviewed_one_or_to_replace(tmp_path):
    main = make_project(tmp_path / "paper", figure("First words.") + figure("Second words."))
    texts = [{**ALT, "caption": "Edited.", "approved": True}, {**ALT, "caption": "Drafted.", "written_by": "model"}]
    for flags, expected in [
        ((), []),
        (["--captions"], ["Edited."]),
        (["--captions", "--replace"], ["Edited.", "Drafted."]),
    ]:
        out = tmp_path / f"out{len(flags)}"
        assert annotate_from(main, out, texts, *flags).code == 0
        assert re.findall(r"caption\{(.*?)\}", "".join(added(out))) == expected
        assert "Description" not in "".join(added(out))


def test_a_macros_caption_is_changed_where_it_is_called_and_its_alt_text_is_asked_for(tmp_path):
    macro = r"\newcommand{\fig}[2]{\begin{figure}\includegraphics{#1}\caption{#2}\end{figure}}"
    main = make_project(tmp_path / "paper", "\\fig{red}{}\n" + figure(r"$\Phi$"), macro)
    done = annotate_from(main, tmp_path / "out", [{**ALT, "caption": "New words."}] * 2, "--captions")
    assert added(tmp_path / "out")[0] == r"\fig{red}{New words.}" and "Phi" not in "".join(added(tmp_path / "out"))
    assert "main.tex:5, figure 1 has no place for alt text" in done.err


def test_a_figure_in_a_macro_of_its_own_is_changed_there_and_an_old_acmart_gets_no_description(tmp_path):
    files = {"figures.tex": rf"\newcommand{{\FigOne}}{{{figure()}}}", "acmart.cls": r"\LoadClass{article}"}
    main = make_project(tmp_path / "paper", r"\FigOne", r"\input{figures}", kind="acmart", files=files)
    (record,) = annotate_from(main, tmp_path / "out", [{**ALT, "caption": "Plot #1."}], "--captions").records
    assert (record["file"], record["line"]) == ("figures.tex", 3)
    assert added(tmp_path / "out") == [
        r"  \includegraphics[width=3cm, alt={A plain red box.}]{red}",
        r"  \caption{Plot \#1.}\label{fig:one}",
    ]


@pytest.mark.parametrize(
    ("preamble", "files"),
    [
        (r"\let\old\includegraphics\renewcommand{\includegraphics}[1]{\old[width=3cm]{#1}}", {}),
        ("", {"graphicx.sty": r"\define@key{Gin}{width}{}"}),
    ],
    ids=["redefined", "old package"],
)
def test_no_key_is_added_that_would_stop_the_compilation(tmp_path, preamble, files):
    main = make_project(tmp_path / "paper", figure().replace("[width=3cm]", ""), preamble, files=files)
    assert "no place for alt text" in annotate_from(main, tmp_path / "out", [ALT]).err and not added(tmp_path / "out")


@pytest.mark.slow
@needs_git
@pytest.mark.parametrize("end", ["\r\n", "\r", "\n"])
def test_every_other_byte_stays_also_in_a_repositorys_subfolder(tmp_path, end):
    part = f"% Größe\t \n{figure()}last line".replace("\n", end).encode("latin-1")
    preamble = r"\usepackage[latin1]{inputenc}\newcommand{\Description}[1]{}"
    main = make_project(tmp_path / "repository" / "paper", r"\input{a part}", preamble, files={"a part.tex": part})
    subprocess.run(["git", "init", "-q"], cwd=main.parent.parent, check=True)
    annotate_from(main, tmp_path / "out", [{"alt_text": "A red box.", "caption": "Café β."}], "--captions")
    apply_patch(main, tmp_path / "out")
    expected = part.replace(b"3cm", b"3cm, alt={A red box.}").replace(b"TODO", rb"Caf\'{e} $\beta$.")
    expected = expected.replace(b"one}", b"one}" + end.encode() + rb"  \Description{A red box.}")
    assert (main.parent / "a part.tex").read_bytes() == expected


@pytest.mark.slow
@needs_git
@needs_tex
def test_the_draft_compiles_without_placeholders_and_a_second_run_changes_nothing(tmp_path, server):
    main = copy_draft(tmp_path)
    # The smallest TeX has no cleveref.
    main.write_text(main.read_text().replace(r"\usepackage[capitalise]{cleveref}", r"\let\cref\ref\let\Cref\ref"))
    server.answer = lambda _: completion("Pruning at τ=0.05 & 90% sparsity.")
    flags = ("--captions", "--model", server.url, "--ocr", "none", "--no-grounding")
    assert run_cli("annotate", main, "--out", tmp_path / "out", *flags).code == 0
    apply_patch(main, tmp_path / "out")
    compiles(main)
    assert [(each["original_caption"], each["original_alt_text"]) for each in extract(main).records] == [
        ("Pruning at τ=0.05 & 90% sparsity.",) * 2
    ] * 5
    asked = len(server.seen)
    done = run_cli("annotate", main, "--out", tmp_path / "out", *flags)
    assert done.code == 0 and "nothing to change" in done.err and len(server.seen) == asked
    assert (tmp_path / "out" / "changes.patch").read_bytes() == b""


PARTS = [
    *"$$$$${}{}^_'%&#~\\[], x2τ²é中ệ\"",
    r"\alpha",
    r"\frac",
    r"\sqrt",
    r"\mathrm",
    r"\hat",
    r"\input",
    r"\(",
    r"\)",
    "^^5c",
]


@given(st.lists(st.sampled_from(PARTS), max_size=12).map("".join) | st.text())
def test_any_text_becomes_ascii_with_balanced_braces_and_no_comment_or_input(text):
    bare = re.sub(r"\\[^a-zA-Z]", "", Escaper.of([], {}, is_utf8=True).caption(text))
    assert bare.isascii() and bare.count("{") == bare.count("}") and bare.count("$") % 2 == 0
    assert not re.search(r"[%#&\n]|\\input|\^\^", bare)


@pytest.mark.slow
@needs_tex
def test_random_texts_and_formulas_compile_as_captions_and_alt_texts(tmp_path):
    chance, escaper = random.Random(0), Escaper.of([], {}, is_utf8=True)
    texts = ["".join(chance.choices(PARTS, k=chance.randrange(1, 7))) for _ in range(4000)]
    escaped = [escaper.caption(f"${text}$" if place % 4 else text) for place, text in enumerate(texts)]
    assert sum(each.startswith("$") for each in escaped) > 200
    groups = [" ".join(escaped[start : start + 50]) for start in range(0, len(escaped), 50)]
    body = "".join(figure(each).replace("3cm", f"3cm,alt={{{each}}}") + r"\clearpage" for each in groups)
    compiles(make_project(tmp_path, body))
