"""What people call a colour."""

import colorsys

# Each name with the hue, in degrees, at which it ends.
HUES = {"red": 14, "orange": 42, "yellow": 68, "green": 165, "cyan": 196, "blue": 255, "purple": 300, "pink": 345}
# How far a hue may lie from the one that a writer names.
HUE_SLACK = 16
OTHER_NAMES = {
    "red": "crimson scarlet maroon salmon coral burgundy",
    "orange": "amber salmon coral gold ochre",
    "yellow": "gold golden olive mustard ochre amber beige",
    "green": "lime olive teal",
    "cyan": "teal turquoise aqua blue",
    "blue": "navy azure indigo",
    "purple": "violet lilac lavender indigo magenta mauve",
    "pink": "magenta fuchsia rose salmon mauve red",
    "brown": "tan beige maroon ochre olive",
    "grey": "gray silver",
    "black": "",
    "white": "",
}
COLOUR_WORDS = frozenset(word for name, others in OTHER_NAMES.items() for word in (name, *others.split()))


def colour_name(colour: str) -> str:
    return _name(*_hsv(colour))


def may_be_called(colour: str) -> set[str]:
    """Every name that someone might give it: those of the colours around it, and their other names."""
    hue, saturation, brightness = _hsv(colour)
    near = {
        _name((hue + turn) % 360, saturation * paler, brightness * darker)
        for turn in (-HUE_SLACK, 0, HUE_SLACK)
        for paler in (0.6, 1, 1.8)
        for darker in (0.8, 1, 1.5)
    }
    return {word for name in near for word in (name, *OTHER_NAMES[name].split())}


def _hsv(colour: str) -> tuple[float, float, float]:
    hue, saturation, brightness = colorsys.rgb_to_hsv(*(each / 255 for each in bytes.fromhex(colour[1:])))
    return 360 * hue, saturation, brightness


def _name(hue: float, saturation: float, brightness: float) -> str:
    if brightness < 0.2 or saturation < 0.12:
        return "black" if brightness < 0.25 else "white" if brightness > 0.95 else "grey"
    name = next((name for name, end in HUES.items() if hue < end), "red")
    if brightness < 0.68 and (name == "orange" or (name == "red" and saturation < 0.6)):
        return "brown"
    return "pink" if name == "red" and saturation < 0.4 else name
