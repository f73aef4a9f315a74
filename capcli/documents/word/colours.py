"""The colours of shapes and charts, most of which name a colour of the document's theme."""

import colorsys
import re
from collections.abc import Mapping
from dataclasses import dataclass

from capcli.documents.sheet import Colour
from capcli.documents.word.package import Element, Package, attribute, find, name_of, number

_ROLES = {"tx1": "dk1", "tx2": "dk2", "bg1": "lt1", "bg2": "lt2"}
WHOLE = 100_000  # DrawingML gives shares in thousandths of a percent


@dataclass(frozen=True)
class Theme:
    colours: Mapping[str, str]

    @classmethod
    def of(cls, package: Package, main: str) -> "Theme":
        part = package.part_of_kind(main, "theme")
        scheme = find(package.xml(part), "/clrScheme") if part else None
        given = ((name_of(role), each) for role in (() if scheme is None else scheme) for each in role)
        return cls({role: attribute(each, "lastClr") or attribute(each, "val") or "" for role, each in given})

    def colour(self, holder: Element | None) -> Colour | None:
        """Of a `solidFill`, or of anything else with a colour as its child."""
        given = find(holder, "*")
        if given is None:
            return None
        name = attribute(given, "lastClr") or attribute(given, "val") or ""
        plain = self.named(name)
        if plain is None:
            return None
        hue, light, saturation = colorsys.rgb_to_hls(*(each / 255 for each in plain))
        light = (
            light * number(find(given, "lumMod"), "val", WHOLE) / WHOLE + number(find(given, "lumOff"), "val") / WHOLE
        )
        red, green, blue = (round(255 * each) for each in colorsys.hls_to_rgb(hue, min(1, max(0, light)), saturation))
        return red, green, blue

    def named(self, name: str) -> Colour | None:
        code = self.colours.get(_ROLES.get(name, name)) or {"black": "000000", "white": "FFFFFF"}.get(name, name)
        if not re.fullmatch(r"[0-9A-Fa-f]{6}", code):
            return None
        red, green, blue = bytes.fromhex(code)
        return red, green, blue
