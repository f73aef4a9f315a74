"""Messages on standard error. Each is one line, whatever it quotes."""

import logging
import sys

from capcli.report.terminal import printable


def show(message: object) -> None:
    """In one piece, so that no line from another thread lands inside it."""
    print(f"{printable(message)}\n", end="", file=sys.stderr, flush=True)


def show_error(message: object) -> None:
    show(f"error: {message}")


def show_notices() -> None:
    """The lower layers log what a user should know, such as a first export."""
    logger = logging.getLogger("capcli")
    logger.setLevel(logging.INFO)
    logger.handlers = [_Notices()]
    logger.propagate = False


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        show(record.getMessage())
