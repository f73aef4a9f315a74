"""A run's folder: the checkpoint that it has given so far, and what it needs to go on."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from capcli.errors import UsageError
from capcli.files import write_text
from capcli_training.trainer.negatives import NEGATIVES_FILE

RUN_VERSION = 1
RUN_FILE = "run.json"
LOCK_FILE = ".lock"
STEP_STATE_FILE = "trainer_state.json"
# A run can be made longer, or saved more often, without becoming another run.
MAY_CHANGE = ("epochs", "max_steps", "save_steps", "activation_checkpointing")
MODEL_FILES = ["config.json", "capcli.json", "tokenizer.json", "generation_config.json", "adapter_config.json"]
WEIGHT_FILES = [
    "model.safetensors",
    "model-*-of-*.safetensors",
    "model.safetensors.index.json",
    "adapter_model.safetensors",
]
REPORT_FILES = ["README.md", "loss.png", "recipe.toml", NEGATIVES_FILE]


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.state, self.logs = path / "state", path / "logs"

    @property
    def has_model(self) -> bool:
        return (self.path / "config.json").is_file()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Refuses a folder that holds anything but a run, and one in which another run is going on."""
        if self.path.exists() and not self.path.is_dir():
            raise UsageError(f"--out {self.path} is a file, not a folder")
        is_used = self.path.exists() and any(not each.name.startswith(".") for each in self.path.iterdir())
        if is_used and self._stored() is None:
            raise UsageError(f"{self.path} is not empty, and holds no training run: choose another --out")
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / LOCK_FILE)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise UsageError(f"another capcli is training in {self.path}") from None
        try:
            yield
        finally:
            lock.release()

    def check(self, settings: Mapping[str, Any]) -> None:
        """Only the same run may go on. One that ended before it had saved anything is no loss."""
        stored = self._stored()
        if stored is None or not (self.has_model or self.saved_steps()):
            return
        before = stored["settings"]
        if changed := [key for key in settings if key not in MAY_CHANGE and settings[key] != before.get(key)]:
            key = changed[0]
            raise UsageError(
                f"{self.path} holds a run with other settings ({key} was {before.get(key)}, and is now "
                f"{settings[key]}): choose another --out, or start again with --overwrite"
            )

    def finished_steps(self) -> int:
        """How far the run had come when it wrote the checkpoint that is here."""
        stored = self._stored()
        return int(stored["steps"]) if stored and self.has_model else 0

    def record(self, settings: Mapping[str, Any], steps: int) -> None:
        values = {"version": RUN_VERSION, "steps": steps, "settings": settings}
        write_text(self.path / RUN_FILE, json.dumps(values, indent=2) + "\n")

    def clear(self) -> None:
        """Remove what a run wrote, and nothing else."""
        if self._stored() is not None:
            self._remove([*MODEL_FILES, *WEIGHT_FILES, *REPORT_FILES])
            for folder in (self.state, self.logs):
                shutil.rmtree(folder, ignore_errors=True)

    def step(self, number: int) -> Path:
        return self.state / f"checkpoint-{number}"

    def saved_steps(self) -> list[int]:
        """Those that were saved to the end: the Trainer writes its own state last."""
        stored, steps = self._stored(), []
        processes = stored["settings"]["processes"] if stored else 1
        for number in self._step_numbers():
            with suppress(OSError, ValueError):
                json.loads((self.step(number) / STEP_STATE_FILE).read_bytes())
                steps += [number] if len(list(self.step(number).glob("rng_state*"))) == processes else []
        return sorted(steps)

    def drop_unfinished_steps(self) -> None:
        for number in set(self._step_numbers()) - set(self.saved_steps()):
            shutil.rmtree(self.step(number))

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """Files written to the yielded folder replace the checkpoint. config.json, which marks a model, moves last."""
        staging = self.state / "publishing"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(parents=True)
        yield staging
        self._remove(["config.json", *WEIGHT_FILES])
        for file in sorted(staging.iterdir(), key=lambda each: each.name == "config.json"):
            file.replace(self.path / file.name)
        staging.rmdir()

    def _step_numbers(self) -> list[int]:
        names = (re.fullmatch(r"checkpoint-(\d+)", each.name) for each in self.state.glob("checkpoint-*"))
        return [int(name[1]) for name in names if name]

    def _remove(self, patterns: list[str]) -> None:
        for file in [file for pattern in patterns for file in self.path.glob(pattern)]:
            file.unlink()

    def _stored(self) -> dict[str, Any] | None:
        """None where there is no run.json, or one that another program wrote."""
        try:
            values = json.loads((self.path / RUN_FILE).read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        if not (isinstance(values, dict) and {"version", "steps", "settings"} <= values.keys()):
            return None
        if values["version"] != RUN_VERSION:
            raise UsageError(f"the run in {self.path} has version {values['version']}: upgrade capcli")
        return values if "processes" in values["settings"] else None
