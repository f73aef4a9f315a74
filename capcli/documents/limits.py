"""The most that an input may ask for. Each is several times what a long thesis or a large poster needs."""

MAX_FILE_BYTES = 1 << 30
MAX_PAGES = 5_000
MAX_OBJECTS_PER_PAGE = 3_000_000
MAX_CHARACTERS_PER_PAGE = 500_000
MAX_FORM_DEPTH = 32
MAX_IMAGE_PIXELS = 250_000_000
MAX_LONE_IMAGE_PIXELS = 150_000_000


class PastLimitError(Exception):
    """Raised by steps that do not know the file's name. `opening` turns it into a LimitError."""


def check_limit(amount: int, limit: int, unit: str) -> None:
    """Refuse an amount above its limit."""
    if amount > limit:
        raise PastLimitError(f"too large: {amount:,} {unit}, and the limit is {limit:,}")
