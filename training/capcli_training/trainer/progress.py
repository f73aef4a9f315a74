"""The Trainer's progress."""

import logging
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from capcli_training.progress import Pace

logger = logging.getLogger("capcli")


class StepProgress(TrainerCallback):
    def __init__(self, first_step: int, steps: int, deadline: float) -> None:
        self._pace, self._first_step = Pace(first_step, steps, deadline), first_step
        self._loss = ""

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        step = state.global_step
        if self._pace.is_due() or step == self._first_step + 1:
            left = self._pace.left(step)
            logger.info("step %d/%d, epoch %.2f%s, %s left", step, state.max_steps, state.epoch, self._loss, left)

    def on_log(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **more: Any) -> None:
        logs = more["logs"]
        if "loss" in logs:
            self._loss = f", loss {logs['loss']:.4f}"
        if "eval_loss" in logs:
            logger.info(
                "step %d/%d%s, validation loss %.4f", state.global_step, state.max_steps, self._loss, logs["eval_loss"]
            )
