"""What a run leaves for people to read: a loss plot and a model card."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from transformers import TrainerState

from capcli import __version__
from capcli.models.card import Card, Task
from capcli.models.source import ModelSource
from capcli_training.recipes.recipe import Recipe

USES = {
    Task.CAPTION: "Writes captions for scientific figures: `capcli caption paper.pdf --model FOLDER`.",
    Task.QUALITY_AWARE: "Writes captions for scientific figures, at the quality that it predicts or is given: "
    "`capcli caption paper.pdf --model FOLDER --quality 6`.",
    Task.EVALUATOR: "Rates a scientific figure's caption from 1 to 6: `capcli score paper.pdf --evaluator FOLDER`.",
}


@dataclass(frozen=True)
class History:
    """Losses by step."""

    train: dict[int, float]
    val: dict[int, float]
    steps: int
    kept_step: int

    @classmethod
    def of(cls, state: TrainerState) -> Self:
        train, val = (
            {int(entry["step"]): entry[key] for entry in state.log_history if key in entry}
            for key in ("loss", "eval_loss")
        )
        return cls(train, val, state.global_step, state.best_global_step or state.global_step)

    @property
    def kept(self) -> str:
        loss = f", with validation loss {self.val[self.kept_step]:.4f}" if self.kept_step in self.val else ""
        return f"step {self.kept_step} of {self.steps}{loss}"


def plot_losses(history: History, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="tight")
    axes = figure.subplots()
    axes.plot(list(history.train), list(history.train.values()), ".-", markersize=2, linewidth=1, label="training")
    if history.val:
        axes.plot(list(history.val), list(history.val.values()), "o-", label="validation")
    axes.axvline(history.kept_step, color="grey", linestyle=":", label="kept")
    axes.set(xlabel="Step", ylabel="Loss per answer token")
    axes.legend()
    figure.savefig(path, dpi=120)


def model_card(
    recipe: Recipe, card: Card, sources: Mapping[str, ModelSource], history: History, facts: Mapping[str, str]
) -> str:
    """With the front matter that Hugging Face's hub reads."""
    bases = "".join(f"- {source.location}\n" for source in sources.values() if not source.is_local)
    front = "pipeline_tag: image-to-text\ntags:\n- capcli\n" + (f"base_model:\n{bases}" if bases else "")
    rows = {role.capitalize(): f"`{source.reference}`" for role, source in sources.items()}
    rows |= {**facts, "Weights": f"from {history.kept}", "Trained with": f"capcli {__version__}"}
    table = "".join(f"| {name} | {value} |\n" for name, value in rows.items())
    return (
        f"---\n{front}---\n\n# {card.recipe}\n\n{USES[card.task]}\n\n"
        f"## Training\n\n| | |\n|---|---|\n{table}\n![Loss by step](loss.png)\n\n"
        f"`capcli train recipe.toml --data DATA --out FOLDER` trains it again:\n\n```toml\n{recipe.to_toml()}```\n\n"
        "## Limits\n\nThe loss does not say whether the output is right: measure that on figures that the model has "
        "not seen. Captions can be fluent and false, so check each against its figure. "
        "The licences of the models above and of the training data apply to these weights.\n"
    )
