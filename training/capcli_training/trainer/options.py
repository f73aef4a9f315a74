"""How a run is carried out. None of this is part of its recipe, so a run may resume with other options."""

from dataclasses import dataclass
from pathlib import Path

from capcli.errors import require_positive
from capcli.runtime.options import Device


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    data: Path
    out: Path
    overwrite: bool = False
    device: Device = Device.AUTO
    threads: int | None = None
    minutes: float | None = None
    """Stop after this long, with the best model so far."""
    features: Path | None = None
    """Where a frozen encoder's features are cached, if not in the run's folder."""

    def __post_init__(self) -> None:
        require_positive(threads=self.threads, minutes=self.minutes)
