"""The files that describe a model, which a checkpoint takes over from its base."""

import json
import shutil
from pathlib import Path


def copy_description(base: Path, folder: Path, layers: int | None) -> None:
    """With `layers`, the decoder ends after that many of the base's."""
    shutil.copyfile(base / "tokenizer.json", folder / "tokenizer.json")
    config = json.loads((base / "config.json").read_bytes())
    if layers:
        # Qwen's published checkpoints have the decoder's sizes at the top level.
        text = config.get("text_config") or config
        text["num_hidden_layers"] = layers
        text.pop("layer_types", None)
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
