"""capcli export"""

import json
import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from capcli.captioning.options import DEFAULT_CAPTION_TOKENS, PromptOptions
from capcli.cli import flags
from capcli.errors import UsageError, require_positive
from capcli.report.formats import SummaryFormat
from capcli.report.terminal import printable
from capcli.runtime.options import BATCH_SIZES, Device, Precision

ENGINES = "TensorRT"


class Target(StrEnum):
    ONNX = "onnx"
    TENSORRT = "tensorrt"


def export(
    model: Annotated[str, typer.Argument(help="A built-in name (small, qwen), a hub id or a checkpoint.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to make, for `caption --model`.")],
    to: Annotated[Target, typer.Option(help="What will run it.", case_sensitive=False)] = Target.ONNX,
    precision: Annotated[
        Precision, typer.Option(help="auto is int8 for ONNX, and bf16 for TensorRT.", case_sensitive=False)
    ] = Precision.AUTO,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the export that --out holds.")] = False,
    output: flags.Summary = SummaryFormat.TABLE,
    gpu_arch: Annotated[
        str | None, flags.option(ENGINES, "Build for another GPU, such as sm89.", show_default="this machine's")
    ] = None,
    batch_size: Annotated[int | None, flags.option(ENGINES, "The most captions at once.", show_default="32")] = None,
    prompt_tokens: Annotated[
        int | None, flags.option(ENGINES, "The longest prompt.", show_default="the model's own")
    ] = None,
    max_tokens: Annotated[int | None, flags.option(ENGINES, "The longest caption.", show_default="96")] = None,
) -> None:
    """Turn a model into ONNX graphs or TensorRT engines, and check them against torch."""
    from capcli.models.families import find_family
    from capcli.models.source import find_model
    from capcli.pipeline.loading.plans import engine_tokens
    from capcli.runtime.manifest import is_export
    from capcli_export.engine_target import choose_target
    from capcli_export.job import Job, whole_folder

    if to is Target.ONNX and any(each is not None for each in (gpu_arch, batch_size, prompt_tokens, max_tokens)):
        raise UsageError("--gpu-arch, --batch-size, --prompt-tokens and --max-tokens are for --to tensorrt")
    require_positive(batch_size=batch_size, max_tokens=max_tokens)
    limits = PromptOptions(prompt_tokens=prompt_tokens)
    if precision is Precision.AUTO:
        precision = Precision.INT8 if to is Target.ONNX else Precision.BF16
    _check_out(out, overwrite)
    source = find_model(model)
    find_family(source.description() / "config.json", model)
    if is_export(source.description()):
        raise UsageError(f"{model} is an export already: start from the model that it came from")
    engines = None
    if to is Target.TENSORRT:
        tokens = engine_tokens(source.folder(), limits.prompt_tokens, max_tokens or DEFAULT_CAPTION_TOKENS)
        engines = choose_target(gpu_arch, precision, batch_size or BATCH_SIZES[Device.CUDA], tokens)
    job = Job(model, source.folder(), precision, engines)

    from capcli_export.exporter import export as run

    with whole_folder(out.resolve()) as folder:
        manifest = run(job, folder)
    size, check = sum(file.stat().st_size for file in out.iterdir()), manifest.check
    if output is not SummaryFormat.TABLE:
        print(json.dumps(manifest.to_dict() | {"bytes": size}, indent=2 if output is SummaryFormat.JSON else None))
        return
    print(
        f"Exported {printable(model)} to {printable(out)}: {to}, {precision}\n"
        f"  Size             {size / 1e6:,.1f} MB\n"
        f"  Quantized nodes  {manifest.quantized_nodes}\n"
        f"  Logit error      {check.logit_error:.2%}\n"
        f"  Token agreement  {check.token_agreement:.0%}\n"
        f"  Checked          {check.ran}, against torch in fp32"
    )


def _check_out(out: Path, overwrite: bool) -> None:
    from capcli.runtime.manifest import holds_only_an_export

    if not out.exists():
        return
    if os.path.ismount(out) or out.samefile("."):
        raise UsageError(f"{out} cannot be replaced in one step: name a new folder within it")
    if out.is_dir() and not any(out.iterdir()):
        return
    if not holds_only_an_export(out):
        raise UsageError(f"{out} is in use, and not only by an export: choose another --out")
    if not overwrite:
        raise UsageError(f"{out} holds an export: pass --overwrite to replace it")
