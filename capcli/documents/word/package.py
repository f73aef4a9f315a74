"""The zip file that a Word document is, and the XML in it."""

import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from lxml import etree

from capcli.documents import limits
from capcli.errors import InputError

MAX_PARTS = 20_000
MAX_XML_BYTES = 100_000_000  # of one part; a thesis has five million
MAX_PACKING = 200  # XML packs about twentyfold, and pictures hardly at all
SMALL_BYTES = 20_000_000  # harmless however tightly packed, as a blank bitmap is
Element = etree._Element


class Package:
    def __init__(self, archive: zipfile.ZipFile, source: str) -> None:
        self.archive, self.source = archive, source
        self._names = {name.lower(): name for name in archive.namelist()}
        parts = archive.infolist()
        size, packed = sum(part.file_size for part in parts), sum(part.compress_size for part in parts)
        limits.check_limit(len(parts), MAX_PARTS, "parts")
        limits.check_limit(size, min(limits.MAX_FILE_BYTES, max(SMALL_BYTES, MAX_PACKING * packed)), "unpacked bytes")

    def main_part(self) -> str:
        if name := self.part_of_kind("", "officeDocument"):
            return name
        raise InputError(self.source, "the Word file is damaged: it has no text part")

    def xml(self, name: str) -> Element:
        limits.check_limit(self.archive.getinfo(name).file_size, MAX_XML_BYTES, "bytes of XML")
        root = etree.fromstring(self.archive.read(name), etree.XMLParser(resolve_entities=False, no_network=True))
        if root.getroottree().docinfo.doctype:
            raise InputError(self.source, f"the Word file is damaged: {name} has a DOCTYPE, which Word forbids")
        return root

    def relations(self, part: str) -> dict[str, tuple[str, str | None]]:
        """By id, the kind and the part. A link to anything outside the file has no part."""
        folder, name = posixpath.split(part)
        listing = self._names.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())
        found = {}
        for each in self.xml(listing).iter("{*}Relationship") if listing else ():
            path = posixpath.normpath(posixpath.join("/", folder, unquote(each.get("Target", "")))).lstrip("/")
            target = None if each.get("TargetMode") == "External" else self._names.get(path.lower())
            found[each.get("Id", "")] = each.get("Type", "").rpartition("/")[2], target
        return found

    def part_of_kind(self, part: str, kind: str) -> str | None:
        return next((target for own, target in self.relations(part).values() if own == kind), None)


@contextmanager
def open_package(source: str) -> Iterator[Package]:
    try:
        with zipfile.ZipFile(source) as archive:
            yield Package(archive, source)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, etree.XMLSyntaxError):
        raise InputError(source, "the Word file is damaged or incomplete") from None


# Word has two sets of namespaces, strict and transitional, so names are compared without them.
def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attribute(element: Element | None, name: str) -> str | None:
    found = (
        (value for key, value in element.items() if key.rpartition("}")[2] == name) if element is not None else iter(())
    )
    return next(found, None)


def find(element: Element | None, path: str) -> Element | None:
    """`path` is names with slashes between. With a slash before it, it may start at any depth."""
    return next(iter(find_all(element, path)), None)


def find_all(element: Element | None, path: str) -> list[Element]:
    steps = "/".join(f"{{*}}{name}" for name in path.lstrip("/").split("/"))
    return [] if element is None else element.findall(f".//{steps}" if path.startswith("/") else steps)


def value(element: Element | None, path: str) -> str | None:
    return attribute(find(element, path), "val")


def number(element: Element | None, name: str, default: float = 0) -> float:
    try:
        found = float((attribute(element, name) or "").removesuffix("%"))
    except ValueError:
        return default
    return found if abs(found) < float("inf") else default


def is_on(element: Element | None) -> bool:
    return element is not None and attribute(element, "val") not in ("0", "false", "off")
