"""A run with everything decided. It is small, and can be sent to another machine."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from capcli.captioning.options import PromptSettings
from capcli.compared import Compared, compared_fields
from capcli.documents.annotation import Replacing
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Paper, Reading, WorkerLimits
from capcli.pipeline.loading import EvaluatorPlan, Plan
from capcli.pipeline.options import Command
from capcli.pipeline.store.identity import identify
from capcli.records import Figure
from capcli.report.edits import Review
from capcli.runtime.options import Device
from capcli.text.labels import is_placeholder


@dataclass(frozen=True)
class Settings:
    command: Command
    reading: Reading
    limits: WorkerLimits
    captioner: Plan | None = None
    prompt: PromptSettings = field(default_factory=PromptSettings)
    style: Sequence[Source] = ()
    """Papers to take the profile figures from, instead of each figure's own."""
    evaluator: EvaluatorPlan | None = None
    review: Review | None = None
    ray: str | None = None
    language: str | None = None
    """What the annotated copies are to declare."""
    captions: bool = False
    """Whether they get new captions too."""

    @property
    def on_gpu(self) -> bool:
        return self.captioner is not None and self.captioner.device is Device.CUDA

    @property
    def shares_cores(self) -> bool:
        """Whether a model wants the cores that read the files."""
        return bool(self.captioner or self.evaluator) and not self.on_gpu

    def wants_caption(self, paper: Paper, figure: Figure, *, is_reviewed: bool = False) -> bool:
        """Whether a new caption would go into the source."""
        gives_way = is_reviewed or self.reading.replacing is Replacing.ALL or is_placeholder(figure.original_caption)
        return self.captions and gives_way and paper.existing_alt_text(figure).takes_caption

    def compared(self) -> dict[str, Compared]:
        """Whatever changes the records, by the name that the user knows it by."""
        found = compared_fields(self.reading.selection) | compared_fields(self.reading.options)
        named: dict[str, object] = {"command": self.command}
        if self.command is Command.EXTRACT:
            named["--panels"] = self.reading.panels or None
        if self.command is Command.SCORE:
            named["--suggest"] = self.captioner is not None
        if self.command is Command.ANNOTATE:
            named["--replace"] = self.reading.replacing is Replacing.ALL
            named["--captions"] = self.captions or None
        if plan := self.captioner or (self.evaluator and self.evaluator.model):
            named |= {"--runtime": plan.runtime_name, "--precision": plan.precision}
        if self.captioner:
            found |= compared_fields(self.prompt)
            named["--model"] = self.captioner.source.identity
            named["--style-from"] = [entry.document for entry in identify(self.style, [])]
        named["--evaluator"] = self.evaluator and self.evaluator.model.source.identity
        return {name: Compared(value) for name, value in named.items()} | found
