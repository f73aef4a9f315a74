"""What a document says of itself before its text begins."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FrontMatter:
    """As plain text on one line each. What was not found is None."""

    title: str | None = None
    abstract: str | None = None
