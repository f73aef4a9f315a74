"""One error class per cause, each with the exit code that the command line gives it."""


class CapcliError(Exception):
    """Base of every error that capcli raises on purpose."""

    exit_code = 1


class CheckError(CapcliError):
    """An export does not give the results of the model that it came from."""


class UsageError(CapcliError):
    """The options contradict each other, the model or the output folder."""

    exit_code = 2


class InputError(CapcliError):
    """One input could not be read. `cause` says why, without naming the file."""

    exit_code = 3

    def __init__(self, source: str, cause: str) -> None:
        super().__init__(source, cause)
        self.source = source
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


class PasswordError(InputError):
    """A PDF is locked, and the password is missing or wrong."""


class LimitError(InputError):
    """An input is past a stated limit on size, time or memory."""


class OutputError(CapcliError):
    """Results could not be written, as on a full disk."""

    exit_code = 3


class UnavailableError(CapcliError):
    """A package, model or device is missing."""

    exit_code = 4


def require_positive(**values: float | None) -> None:
    """Refuse options that are set to zero or less."""
    for name, value in values.items():
        if value is not None and not value > 0:
            raise UsageError(f"{name.replace('_', ' ')} must be more than 0, not {value:g}")
