"""Linear layers whose weights alone are rounded. TensorRT takes only the symmetric kind, without zero points."""

import ml_dtypes
import onnx_ir as ir
import torch
from onnx_ir.tensor_adapters import TorchTensor
from torch import Tensor

from capcli_export.graph_writer import GraphWriter

# Weights that share a scale. The smallest that TensorRT's int4 kernels take.
BLOCK = 64
SMALLEST_SCALE = 1e-12
# Rows rounded at a time, so that a large vocabulary's layer is never whole in fp32.
CHUNK_ROWS = 4096
INT8_ACTIVATIONS = 4


def int4_for_cpu(writer: GraphWriter, rows: ir.Value, weight: Tensor, dtype: torch.dtype) -> ir.Value:
    levels, scales = _round(weight, BLOCK, 7, dtype)
    unsigned = (levels + 8).to(torch.uint8).reshape(len(weight), -1, BLOCK)
    packed = unsigned[..., ::2] | unsigned[..., 1::2] << 4
    sizes = {"N": len(weight), "K": weight.shape[1], "bits": 4, "block_size": BLOCK, "accuracy_level": INT8_ACTIVATIONS}
    constants = (writer.constant(each.numpy()) for each in (packed, scales))
    return writer.node("MatMulNBits", rows, *constants, domain="com.microsoft", **sizes)


def int4_for_tensorrt(writer: GraphWriter, rows: ir.Value, weight: Tensor, dtype: torch.dtype) -> ir.Value:
    levels, scales = _round(weight, BLOCK, 7, dtype)
    stored = writer.constant(levels.T.contiguous().numpy().astype(ml_dtypes.int4))
    scale = writer.constant(TorchTensor(scales.T.contiguous()))
    return writer.node("MatMul", rows, writer.node("DequantizeLinear", stored, scale, axis=0, block_size=BLOCK))


def int8_for_tensorrt(writer: GraphWriter, rows: ir.Value, weight: Tensor, dtype: torch.dtype) -> ir.Value:
    levels, scales = _round(weight, weight.shape[1], 127, dtype)
    stored, scale = writer.constant(levels.T.contiguous().numpy()), writer.constant(TorchTensor(scales.flatten()))
    return writer.node("MatMul", rows, writer.node("DequantizeLinear", stored, scale, axis=1))


def _round(weight: Tensor, block: int, most: int, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """Levels from `-most - 1` to `most`, and a scale for each block of a row."""
    levels, scales = [], []
    for chunk in weight.split(CHUNK_ROWS):
        blocks = chunk.float().unflatten(1, (-1, block))
        scale = torch.maximum(blocks.amax(-1) / (most + 0.5), blocks.amin(-1) / (-most - 1.5))
        scales.append(scale.clamp(min=SMALLEST_SCALE).to(dtype))
        levels.append((blocks / scales[-1][..., None]).round().clamp(-most - 1, most).to(torch.int8).flatten(1))
    return torch.cat(levels), torch.cat(scales)
