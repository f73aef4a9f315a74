"""Build TensorRT engines from an export's ONNX graphs, and put them in their place."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx_ir as ir

from capcli.errors import UnavailableError
from capcli.models.cache import cache_folder
from capcli.models.layout import Layout
from capcli.runtime.manifest import EngineTarget
from capcli.runtime.tensorrt_library import RTX, Library, find_library

# By the name of an axis: its least, usual and greatest size.
Profile = Mapping[str, tuple[int, int, int]]

logger = logging.getLogger("capcli")


def build_engines(folder: Path, layout: Layout, target: EngineTarget) -> None:
    counts, tokens, rows = layout.patch_counts, target.tokens - layout.shape.memory_tokens, target.rows
    usual = min(tokens, layout.prompt_tokens - layout.shape.memory_tokens)
    profiles: dict[str, list[Profile]] = {
        "vision": [{"patches": (counts[0], counts[len(counts) // 2], counts[-1])}],
        # In the order of `DECODER_STAGES`.
        "decoder": [{"rows": (1, 1, 1), "tokens": (1, usual, tokens)}, {"rows": (1, rows, rows), "tokens": (1, 1, 1)}],
    }
    for name, each in profiles.items():
        logger.info("Building the %s engine for %s.", name, target.gpu_arch)
        graph = folder / f"{name}.onnx"
        _build(find_library(target.package), graph, _adapt(graph, tokens), each, target)
        graph.unlink()
        graph.with_suffix(".data").unlink()


def _adapt(path: Path, capacity: int) -> Sequence[ir.Value]:
    """Make the two changes that TensorRT needs and ONNX Runtime would not take. Returns the graph's inputs."""
    model = ir.load(path)
    for node in model.graph:
        if node.op_type == "Attention":
            # Else the build fails wherever TensorRT has no fused kernel, as in fp32.
            node.attributes.add(ir.AttrInt64("TRT_decomposable", 1))
    for value in (*model.graph.inputs, *model.graph.outputs):
        assert value.shape is not None
        # A cache is updated in place only if its length is fixed.
        value.shape = ir.Shape([capacity if str(axis) == "capacity" else axis for axis in value.shape])
    ir.save(model, path)
    return model.graph.inputs


def _build(
    library: Library, path: Path, inputs: Sequence[ir.Value], profiles: Sequence[Profile], target: EngineTarget
) -> None:
    api = library.api
    builder = api.Builder(library.logger)
    network = builder.create_network(1 << int(api.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = api.OnnxParser(network, library.logger)
    if not parser.parse_from_file(str(path)):
        raise UnavailableError(f"TensorRT could not read {path.name}: {parser.get_error(0)}")
    config = builder.create_builder_config()
    for sizes in profiles:
        config.add_optimization_profile(_profile(builder, inputs, sizes))
    timings = cache_folder() / "tensorrt" / f"{target.version}-{target.gpu_arch}.timings"
    if library.name == RTX:
        # It times nothing: kernels are compiled when the engine is loaded.
        config.num_compute_capabilities = 1
        # A step that allocates its own memory cannot be recorded as a CUDA graph.
        config.set_flag(api.BuilderFlag.REQUIRE_USER_ALLOCATION)
        arch = getattr(api.ComputeCapability, target.gpu_arch.upper())
        library.require(config.set_compute_capability(arch, 0), f"build for {target.gpu_arch}")
    else:
        config.clear_flag(api.BuilderFlag.TF32)
        known = config.create_timing_cache(timings.read_bytes() if timings.is_file() else b"")
        # Timings of another GPU of the same architecture are refused, and then replaced.
        if known is None or not config.set_timing_cache(known, ignore_mismatch=False):
            known = config.create_timing_cache(b"")
            config.set_timing_cache(known, ignore_mismatch=False)
    engine = library.require(builder.build_serialized_network(network, config), f"build {path.stem}.engine")
    path.with_suffix(".engine").write_bytes(engine)
    if library.name != RTX:
        timings.parent.mkdir(parents=True, exist_ok=True)
        timings.write_bytes(config.get_timing_cache().serialize())


def _profile(builder: Any, inputs: Sequence[ir.Value], sizes: Profile) -> Any:
    profile = builder.create_optimization_profile()
    for value in inputs:
        assert value.shape is not None
        if not value.shape.is_static():
            axes = [(axis,) * 3 if isinstance(axis, int) else sizes[str(axis)] for axis in value.shape]
            profile.set_shape(value.name, *zip(*axes, strict=True))
    return profile
