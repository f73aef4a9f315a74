"""Read a project as far as its figures and their files. That is enough to know it by its content."""

import posixpath
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from capcli.documents.latex.figures.body import Body
from capcli.documents.latex.figures.files import graphic_files
from capcli.documents.latex.source.expansion import Expander
from capcli.documents.latex.source.project import NotReadError, Project


class Reading:
    def __init__(self, main: Path) -> None:
        self.project = Project(main)
        expander = Expander(self.project)
        self.body, self.preamble = Body(expander.read()), expander.preamble

    @cached_property
    def compiled(self) -> str | None:
        """The PDF beside the main file."""
        with suppress(NotReadError):
            return self.project.find([f"{posixpath.splitext(self.project.main)[0]}.pdf"])
        return None

    def identity(self) -> str:
        """It covers the compiled PDF only if a picture comes from there, since each compilation changes that."""
        files: list[str | None] = []
        for figure in self.body.figures:
            try:
                files += graphic_files(self.project, figure)
            except NotReadError:
                files.append(self.compiled)
        return self.project.digest(filter(None, dict.fromkeys(files)))
