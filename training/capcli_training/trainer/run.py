"""Train a recipe: choose the figures, build the model, run the Trainer, and write the checkpoint."""

import hashlib
import logging
import math
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from accelerate import PartialState
from torch.utils.tensorboard import SummaryWriter
from transformers import PrinterCallback, TrainerState, set_seed
from transformers.integrations.integration_utils import TensorBoardCallback

from capcli.errors import UsageError
from capcli.models.source import ModelSource, find_model
from capcli_training.data.dataset import PROFILES, Dataset, Example
from capcli_training.learners.building import build_learner, find_sources, folders_needed
from capcli_training.learners.learner import Learner
from capcli_training.recipes.recipe import Recipe, VlmRecipe
from capcli_training.trainer import loop
from capcli_training.trainer.features import FeatureCache, int8_encoder, own_encoder
from capcli_training.trainer.folder import STEP_STATE_FILE, RunFolder
from capcli_training.trainer.machine import open_machine, uses_bf16
from capcli_training.trainer.negatives import NEGATIVES_FILE, MadeUp, count_negatives, from_pairs, make_negatives
from capcli_training.trainer.options import TrainOptions
from capcli_training.trainer.progress import StepProgress
from capcli_training.trainer.report import History, model_card, plot_losses
from capcli_training.trainer.samples import Collator, Sample, build_alt_samples, build_samples
from capcli_training.trainer.selection import choose_examples

logger = logging.getLogger("capcli")


def train(name: str, recipe: Recipe, options: TrainOptions) -> str | None:
    """Returns a line on the result, in the first process only. A run that was stopped goes on where it was."""
    deadline = time.monotonic() + (options.minutes or math.inf) * 60
    dataset, folder = Dataset(options.data), RunFolder(options.out)
    with open_machine(options) as machine:
        examples, val = choose_examples(dataset, recipe)
        negatives = make_negatives(examples, recipe.negatives, recipe.seed) if isinstance(recipe, VlmRecipe) else []
        negatives += from_pairs(examples) if isinstance(recipe, VlmRecipe) and recipe.task == "evaluator" else []
        if negatives:
            logger.info("Made-up captions are added: %s.", count_negatives(negatives))
        sources = find_sources(recipe)
        if options.out.resolve() in folders_needed(sources):
            raise UsageError(f"{options.out} holds a model that this run starts from: choose another --out")
        with folder.locked() if machine.is_main_process else nullcontext():
            run = _Run(name, recipe, options, dataset, examples, negatives, val, sources, folder, machine, deadline)
            result = run.carry_out()
        machine.destroy_process_group()
        return result if machine.is_main_process else None


@dataclass(frozen=True)
class _Run:
    name: str
    recipe: Recipe
    options: TrainOptions
    dataset: Dataset
    examples: Sequence[Example]
    negatives: Sequence[MadeUp]
    val: Sequence[Example]
    sources: Mapping[str, ModelSource]
    folder: RunFolder
    machine: PartialState
    deadline: float

    @property
    def bf16(self) -> bool:
        return uses_bf16(self.recipe.precision, self.machine.device)

    @property
    def described(self) -> list[Example]:
        """The examples that teach alt text as well."""
        wanted = isinstance(self.recipe, VlmRecipe) and self.recipe.alt_text
        return [each for each in self.examples if wanted and each.alt_text]

    def carry_out(self) -> str:
        folder, settings = self.folder, self._settings()
        examples = [*self.examples, *(each.example for each in self.negatives)]
        _, steps = loop.count_steps(self.recipe, len(examples) + len(self.described), self.machine.num_processes)
        published = 0
        if not self.options.overwrite:
            folder.check(settings)
            published = folder.finished_steps()
            if published >= steps:
                return f"{folder.path} is already trained, for {published} steps."
            if published and not folder.saved_steps():
                raise UsageError(
                    f"{folder.state} is gone, so the run cannot go on: choose another --out or --overwrite"
                )

        # Nothing of an earlier run is removed until this one is known to be able to start.
        set_seed(self.recipe.seed)
        figures = [each.figure for each in self.examples]
        learner = build_learner(self.recipe, self.sources, figures, self.machine.device, self.bf16)
        learner.card = replace(learner.card, recipe=Path(self.name).stem)
        samples = self._samples(examples, learner)
        # Sorted, they need less padding.
        val = sorted(build_samples(self.dataset, self.val, learner, self.recipe), key=len)
        self.machine.wait_for_everyone()
        if self.machine.is_main_process:
            if self.options.overwrite:
                folder.clear()
            folder.record(settings, published)
            folder.drop_unfinished_steps()
        self.machine.wait_for_everyone()

        done = max(folder.saved_steps(), default=0)
        if done < steps:
            done = self._fit(learner, samples, val, done)
        history = History.of(TrainerState.load_from_json(str(folder.step(done) / STEP_STATE_FILE)))
        if self.machine.is_main_process:
            self._publish(learner, history)
            folder.record(settings, done)
        self.machine.wait_for_everyone()
        rest = f" Time is up: the same command goes on to step {steps}." if done < steps else ""
        return f"{folder.path} has the weights of {history.kept}.{rest}"

    def _samples(self, examples: Sequence[Example], learner: Learner) -> list[Sample]:
        dataset, recipe = self.dataset, self.recipe
        if not isinstance(recipe, VlmRecipe):
            return build_samples(dataset, examples, learner, recipe)
        if recipe.alt_text:
            logger.info("%d figures also have alt text to learn from.", len(self.described))
            learner.card = replace(learner.card, alt_text=learner.card.alt_text or bool(self.described))
        captions = build_samples(dataset, examples, learner, recipe, recipe.input_dropout)
        return captions + build_alt_samples(dataset, self.described, learner, recipe)

    def _fit(self, learner: Learner, samples: Sequence[Sample], val: Sequence[Sample], done: int) -> int:
        recipe, machine = self.recipe, self.machine
        cache = self._cache(learner.to(machine.device), [*samples, *val]) if recipe.freeze_encoder else None
        arguments = loop.arguments(recipe, self.folder.state, len(samples), machine, self.bf16, validates=bool(val))
        trainer = loop.LearnerTrainer(learner, arguments, Collator(learner, cache), samples, val or None)
        trainer.learner = learner
        trainer.lengths = list(map(len, samples)) if recipe.group_by_length else None
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(loop.Schedule(recipe.save_steps, self.deadline))
        trainer.add_callback(StepProgress(done, arguments.max_steps, self.deadline))
        count = sum(weight.numel() for weight in learner.trainable().values())
        logger.info("Training %s weights for %d steps on %s.", f"{count:,}", arguments.max_steps, self._hardware())
        if done:
            logger.info("Resuming after step %d.", done)
        # What a killed run logged after its last save did not happen.
        writer = SummaryWriter(str(self.folder.logs), purge_step=done + 1) if machine.is_main_process else None
        with writer or nullcontext():
            if writer:
                trainer.add_callback(TensorBoardCallback(writer))
            trainer.train(resume_from_checkpoint=str(self.folder.step(done)) if done else None)
        machine.wait_for_everyone()
        return int(trainer.state.global_step)

    def _cache(self, learner: Learner, samples: Sequence[Sample]) -> FeatureCache:
        source, machine = next(iter(self.sources.values())), self.machine
        is_int8 = isinstance(self.recipe, VlmRecipe) and self.recipe.int8_features
        if is_int8 and learner.card.base:
            # An adapter leaves its base's vision tower as it is.
            source = find_model(learner.card.base)
        encoder = int8_encoder(source) if is_int8 else own_encoder(learner, source, machine.device, self.bf16)
        cache = FeatureCache(self.options.features or self.folder.state / "features", learner.layout, encoder)
        crops = sorted({crop for sample in samples for crop in sample.crops})
        cache.fill(crops[machine.process_index :: machine.num_processes])
        machine.wait_for_everyone()
        return cache

    def _publish(self, learner: Learner, history: History) -> None:
        loop.load_trained(learner, self.folder.step(history.kept_step))
        papers = len({each.figure.document for each in self.examples})
        data = f"{len(self.examples)} figures of {papers} papers to train on, and {len(self.val)} to validate on"
        facts = {"Data": f"`{self.dataset.folder.resolve().name}`: {data}", "Hardware": self._hardware()}
        if self.described:
            facts["Alt texts"] = str(len(self.described))
        with self.folder.publishing() as staging:
            if self.negatives:
                facts["Made-up captions"] = count_negatives(self.negatives)
                (staging / NEGATIVES_FILE).write_text("".join(f"{each.to_json()}\n" for each in self.negatives))
            learner.save(staging)
            learner.card.write(staging)
            plot_losses(history, staging / "loss.png")
            card = model_card(self.recipe, learner.card, self.sources, history, facts)
            (staging / "README.md").write_text(card, encoding="utf-8")
            (staging / "recipe.toml").write_text(self.recipe.to_toml(), encoding="utf-8")

    def _hardware(self) -> str:
        processes = self.machine.num_processes
        place = f"{self.machine.device.type} in {'bf16' if self.bf16 else 'fp32'}"
        return place + (f", in {processes} processes" if processes > 1 else "")

    def _settings(self) -> dict[str, Any]:
        """All that the weights depend on."""
        digest = hashlib.sha256()
        for part in filter(self.dataset.has, ("train", "val", PROFILES)):
            digest.update(self.dataset.path(part).read_bytes())
        revisions = {f"{role} revision": source.revision for role, source in self.sources.items()}
        others = {"data fingerprint": digest.hexdigest()[:16], "processes": self.machine.num_processes}
        return self.recipe.values() | revisions | others
