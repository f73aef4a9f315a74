"""Find the figures in scientific PDFs and write their captions. docs/api.md lists what is public."""

from typing import TYPE_CHECKING, Any

from capcli.errors import (
    CapcliError,
    InputError,
    LimitError,
    OutputError,
    PasswordError,
    UnavailableError,
    UsageError,
)
from capcli.records import Caption, Figure

if TYPE_CHECKING:
    from capcli.api import Captioner, extract

__version__ = "0.1.0"
__all__ = [
    "CapcliError",
    "Caption",
    "Captioner",
    "Figure",
    "InputError",
    "LimitError",
    "OutputError",
    "PasswordError",
    "UnavailableError",
    "UsageError",
    "extract",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Load the pipeline on first use: every worker process imports this package too."""
        if name not in ("Captioner", "extract"):
            raise AttributeError(f"module 'capcli' has no attribute {name!r}")
        from capcli import api

        return getattr(api, name)
