"""The SciCap Challenge's metadata files, which give each image's paper."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from capcli.errors import InputError
from capcli.tables.reading import Columns, read_table
from capcli.tables.rows import Row, each_or_error

COLUMNS = Columns({name: (name,) for name in ("image_id", "arXiv_id", "target")}, required=())
FIRST_MONTH_WITH_FIVE_DIGITS = 1501


def arxiv_id(written: str) -> str:
    """With the zeros that it lost by being stored as a number."""
    if not (found := re.fullmatch(r"(\d{3,4})\.(\d{1,5})", written)):
        return written
    digits = 5 if int(found[1]) >= FIRST_MONTH_WITH_FIVE_DIGITS else 4
    return f"{found[1]:0>4}.{found[2]:0<{digits}}"


@dataclass
class Papers:
    by_image: dict[str, str] = field(default_factory=dict)
    doubtful: set[str] = field(default_factory=set)
    """Images with a bad row. Imported without its paper, one would stay so after the row is mended."""

    def read(self, files: Iterable[Path]) -> Iterator[InputError]:
        """The errors of bad rows. A file that is bad as a whole raises, since none of its figures could be placed."""
        for file in files:
            try:
                errors = each_or_error(self._add, _rows(file))
                yield from (each for each in errors if each is not None)
            except InputError as error:
                advice = "Nothing was imported: download this metadata file again, or move it away"
                raise InputError(error.source, f"{error.cause}. {advice}") from error

    def _add(self, row: Row) -> None:
        image = row.required("image_id")
        try:
            if written := row.optional("arXiv_id"):
                # Loose, since ids from before April 2007 have several spellings.
                if not re.search(r"\d{3}", written):
                    raise row.error(f"the arXiv_id must be like 1707.05190, not {written!r:.60}")
                paper = arxiv_id(written)
                if (first := self.by_image.setdefault(image, paper)) != paper:
                    raise row.error(f"the image {image} is given two papers, {first} and {paper}")
        except InputError:
            self.doubtful.add(image)
            raise


def _rows(file: Path) -> list[Row | InputError]:
    rows = list(read_table(file, COLUMNS))
    keys = {key for row in rows if isinstance(row, Row) for key in row.cells}
    # LaMP-Cap's files have the same names, and are often kept in the same folder.
    if "target" in keys:
        return []
    # The organisers promise papers for all but the hidden test set.
    wanted = ["image_id"] if re.match("hid", file.stem, re.IGNORECASE) else ["image_id", "arXiv_id"]
    if missing := [key for key in wanted if key not in keys]:
        raise InputError(str(file), f"no row has an {' or an '.join(missing)}")
    return rows
