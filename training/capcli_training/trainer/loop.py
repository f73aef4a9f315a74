"""transformers' Trainer, set up from a recipe."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import reduce
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch.utils.data import Sampler
from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from transformers.trainer_pt_utils import get_length_grouped_indices

from capcli.errors import CapcliError, InputError
from capcli_training.learners.learner import Learner
from capcli_training.recipes.recipe import Recipe

TRAINED_FILE = "trained.safetensors"
# The most work that a kill can cost, beside one step.
SAVE_SECONDS = 300
MAX_LOGGING_STEPS = 10
LEAST_LOGGED_POINTS = 50
SCHEDULES = {"constant": "constant_with_warmup", "linear": "linear", "cosine": "cosine"}


def count_steps(recipe: Recipe, samples: int, processes: int) -> tuple[int, int]:
    """In an epoch, and in all."""
    per_epoch = math.ceil(samples / (recipe.batch_size * recipe.accumulation * processes))
    return per_epoch, recipe.max_steps or math.ceil(recipe.epochs * per_epoch)


def arguments(
    recipe: Recipe, folder: Path, samples: int, machine: PartialState, bf16: bool, validates: bool
) -> TrainingArguments:
    """Validation goes by steps even when it comes once an epoch, so that it always precedes that step's save."""
    per_epoch, steps = count_steps(recipe, samples, machine.num_processes)
    settings = TrainingArguments(
        output_dir=str(folder),
        use_cpu=machine.device.type == "cpu",
        bf16=bf16,
        seed=recipe.seed,
        max_steps=steps,
        per_device_train_batch_size=recipe.batch_size,
        per_device_eval_batch_size=recipe.batch_size,
        gradient_accumulation_steps=recipe.accumulation,
        optim="adamw_torch_fused",
        learning_rate=recipe.learning_rate,
        lr_scheduler_type=SCHEDULES[recipe.schedule],
        warmup_steps=recipe.warmup_steps,
        weight_decay=recipe.weight_decay,
        max_grad_norm=recipe.max_grad_norm,
        eval_strategy="steps" if validates else "no",
        eval_steps=recipe.eval_steps or per_epoch,
        metric_for_best_model="loss" if validates and recipe.keep == "best" else None,
        prediction_loss_only=True,
        save_strategy="steps",
        save_steps=steps,
        save_total_limit=2,
        logging_steps=min(max(steps // LEAST_LOGGED_POINTS, 1), MAX_LOGGING_STEPS),
        logging_first_step=True,
        logging_nan_inf_filter=False,
        disable_tqdm=True,
        remove_unused_columns=False,
        label_names=["labels"],
        dataloader_pin_memory=False,
        # A batch without an image leaves a vision tower that learns unused.
        ddp_find_unused_parameters=not recipe.freeze_encoder,
        ddp_broadcast_buffers=False,
    )
    # Several GPUs take a process each. The Trainer would otherwise split a batch, and part images from their rows.
    settings._n_gpu = min(settings.n_gpu, 1)
    return settings


class LearnerTrainer(Trainer):
    """Saves only the weights that learn, which for a LoRA are a few of the model's."""

    learner: Learner
    lengths: Sequence[int] | None = None
    """Given, they group each batch from samples of about the same length."""

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        folder = Path(output_dir or "")
        folder.mkdir(parents=True, exist_ok=True)
        if self.args.should_save:
            save_file({name: weight.data for name, weight in self.learner.trainable().items()}, folder / TRAINED_FILE)

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: torch.nn.Module | None = None) -> None:
        load_trained(self.learner, Path(resume_from_checkpoint))

    def _get_train_sampler(self, train_dataset: Any = None) -> Sampler[int] | None:
        if self.lengths is None:
            return super()._get_train_sampler(train_dataset)
        step_size = self.get_total_train_batch_size(self.args)
        per_epoch = math.ceil(len(self.lengths) / step_size)
        return _LengthGroups(self.lengths, step_size, lambda: self.args.seed + self.state.global_step // per_epoch)


class _LengthGroups(Sampler[int]):
    """transformers' own draws from the global generator, and so gives a resumed epoch another order."""

    def __init__(self, lengths: Sequence[int], step_size: int, epoch_seed: Callable[[], int]) -> None:
        self._lengths, self._step_size, self._epoch_seed = lengths, step_size, epoch_seed

    def __len__(self) -> int:
        return len(self._lengths)

    def __iter__(self) -> Iterator[int]:
        chance = torch.Generator().manual_seed(self._epoch_seed())
        yield from get_length_grouped_indices(self._lengths, self._step_size, generator=chance)


def load_trained(learner: Learner, folder: Path) -> None:
    try:
        saved = load_file(folder / TRAINED_FILE)
        for name, weight in learner.trainable().items():
            weight.data.copy_(saved[name])
    except (SafetensorError, OSError, KeyError) as error:
        raise InputError(str(folder), f"the saved step is damaged ({error}): delete it and resume") from error


class Schedule(TrainerCallback):
    """Saves by the clock and after each validation, and stops at the deadline or when the loss is no number."""

    def __init__(self, save_steps: int, deadline: float) -> None:
        self._save_steps, self._deadline = save_steps, deadline
        self._saved = time.monotonic()

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        now = time.monotonic()
        # Each process has its own clock, and all must do the same.
        votes = torch.tensor([now - self._saved > SAVE_SECONDS, now > self._deadline], device=args.device)
        save, stop = reduce(votes.float(), "sum").tolist()
        if stop or control.should_training_stop:
            control.should_training_stop = control.should_log = True
            control.should_evaluate = args.eval_strategy != "no"
        if save or stop or control.should_evaluate or (self._save_steps and state.global_step % self._save_steps == 0):
            control.should_save = True

    def on_save(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self._saved = time.monotonic()

    def on_log(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **more: Any) -> None:
        if not math.isfinite(loss := more["logs"].get("loss", 0)):
            raise CapcliError(
                f"the loss is {loss} at step {state.global_step}: lower learning_rate or set max_grad_norm"
            )
