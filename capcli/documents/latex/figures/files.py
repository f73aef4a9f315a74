"""Find the file of a graphic."""

import posixpath

from capcli.documents.latex.figures.parts import Drawing, Float, Graphic, all_parts
from capcli.documents.latex.source.project import NotReadError, Project

READABLE = (".pdf", ".png", ".jpg", ".jpeg", ".ai")
_CONVERTED = {".eps": ("-eps-converted-to.pdf", ".pdf"), ".ps": (".pdf",), ".svg": (".pdf",)}
"""What TeX and authors leave beside the files that capcli cannot read."""


def find_graphic(project: Project, graphic: Graphic) -> str:
    """In pdfLaTeX's order: a PDF in any folder comes before a PNG."""
    stem, suffix = posixpath.splitext(graphic.name)
    if suffix.lower() in _CONVERTED:
        names = [*(stem + each for each in _CONVERTED[suffix.lower()]), graphic.name]
    elif suffix.lower() in READABLE:
        names = [graphic.name]
    else:
        names = [graphic.name + each for each in (*READABLE, "-eps-converted-to.pdf", *_CONVERTED, "")]
    try:
        found = project.find(posixpath.join(folder, name) for name in names for folder in graphic.folders)
    except NotReadError as error:
        raise NotReadError(f"{graphic.name} {error}") from None
    if not found.lower().endswith(READABLE):
        raise NotReadError(f"{found} is not a PDF, PNG or JPEG")
    return found


def graphic_files(project: Project, figure: Float) -> list[str]:
    """Raises NotReadError unless they make the whole picture."""
    drawing = next((part for part in all_parts(figure.parts) if isinstance(part, Drawing)), None)
    if drawing or not figure.graphics:
        raise NotReadError("TeX draws it" + (f" ({drawing.name})" if drawing and drawing.name else ""))
    return [find_graphic(project, graphic) for graphic in figure.graphics]
