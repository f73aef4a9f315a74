"""An element's attributes: its alt text, the record of who wrote that, and its box."""

import hashlib
from decimal import Decimal

import pikepdf
from pikepdf import Array, Dictionary, Name

from capcli.documents.annotation import AltText, Replacing
from capcli.geometry import Box
from capcli.text.fillers import is_filler

ORIGIN, FIGURE, DIGEST = "Alt text origin", "capcli figure", "capcli alt text digest"
SHORT = "capcli alt text length"
UNDESCRIBED = "Picture to describe"
"""The name that a PDF editor shows for the element of a picture that is no figure."""


def text_of(element: pikepdf.Object) -> str | None:
    """Without the long description that capcli has put after it. None also for what describes nothing."""
    given = element.get(Name.Alt)
    if not isinstance(given, pikepdf.String):
        return None
    length = recorded(element).get(SHORT, "") if _is_own(element) else ""
    text = " ".join(str(given)[: int(length) if length.isdecimal() else None].replace("\0", "").split())
    return None if is_filler(text) else text


def gives_way(element: pikepdf.Object, replacing: Replacing) -> bool:
    is_own = _is_own(element)
    if replacing is Replacing.ALL or (is_own and replacing is Replacing.OWN):
        return True
    return not is_own and text_of(element) is None


def recorded(element: pikepdf.Object) -> dict[str, str]:
    return {name: value for each in _attributes(element) for name, value in _own_properties(each).items()}


def write_text(element: pikepdf.Object, alt: AltText) -> bool:
    """Whether that has changed anything. The record is in user properties, which PDF editors show."""
    # Alt is the one entry that every screen reader speaks.
    more = (alt.long_description or "").removeprefix(alt.text).strip()
    whole = f"{alt.text}\n\n{more}" if more else alt.text
    if element.get(Name.Alt) == whole:
        return False
    values = {ORIGIN: alt.origin, FIGURE: alt.figure, DIGEST: _digest(whole)} | (
        {SHORT: str(len(alt.text))} if more else {}
    )
    properties = Array([Dictionary(N=name, V=value, H=name != ORIGIN) for name, value in values.items()])
    others = [each for each in _attributes(element) if not _own_properties(each)]
    element.Alt, element.A = whole, Array([*others, Dictionary(O=Name.UserProperties, P=properties)])
    return True


def has_attribute(element: pikepdf.Object, name: Name) -> bool:
    return any(isinstance(each, Dictionary) and name in each for each in _attributes(element))


def set_attribute(element: pikepdf.Object, owner: Name, name: Name, value: Name) -> None:
    """Into a copy of the owner's set, which elements may share. Readers look at only one set of each owner."""
    given = _attributes(element)
    own = next(
        (each for each in given if isinstance(each, Dictionary) and each.get(Name.O) == owner), Dictionary(O=owner)
    )
    element.A = Array(
        [*(each for each in given if each is not own), Dictionary(dict(own.items()) | {str(name): value})]
    )


def stated_box(element: pikepdf.Object) -> Box | None:
    boxes = (rectangle(each.get(Name.BBox)) for each in _attributes(element) if isinstance(each, Dictionary))
    return next(filter(None, boxes), None)


def rectangle(given: object) -> Box | None:
    sides = [float(each) for each in given if isinstance(each, int | Decimal)] if isinstance(given, Array) else []
    return Box(min(sides[::2]), -max(sides[1::2]), max(sides[::2]), -min(sides[1::2])) if len(sides) == 4 else None


def _is_own(element: pikepdf.Object) -> bool:
    return recorded(element).get(DIGEST) == _digest(str(element.get(Name.Alt, "")))


def _attributes(element: pikepdf.Object) -> list[object]:
    given = element.get(Name.A)
    return list(given.as_list()) if isinstance(given, Array) else [] if given is None else [given]


def _own_properties(attribute: object) -> dict[str, str]:
    if not (isinstance(attribute, Dictionary) and attribute.get(Name.O) == Name.UserProperties):
        return {}
    values = {str(each.get(Name.N)): str(each.get(Name.V)) for each in attribute.get(Name.P, Array()).as_list()}
    return values if DIGEST in values else {}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
