"""How fast this machine multiplies matrices and reads memory, which bounds each stage of captioning.

python -m benchmarks.limits
"""

import timeit

import numpy as np
import torch
from onnx import numpy_helper, parser

from capcli.runtime.cores import available_cores
from capcli.runtime.onnx_backend import open_session

SIDE = 2048


def products_per_second(operator: str, left: type, right: type, result: str, given: str) -> float:
    model = parser.parse_model(
        f'<ir_version: 10, opset_import: ["": 21]> product ({given}[{SIDE},{SIDE}] a) => ({result}[{SIDE},{SIDE}] y)'
        f"{{y = {operator}(a, b)}}"
    )
    model.graph.initializer.append(numpy_helper.from_array(np.ones((SIDE, SIDE), right), "b"))
    session, rows = open_session(model.SerializeToString(), available_cores()), np.ones((SIDE, SIDE), left)
    return 2 * SIDE**3 / min(timeit.repeat(lambda: session.run(None, {"a": rows}), number=1, repeat=10))


def main() -> None:
    torch.set_num_threads(available_cores())
    gigabyte = torch.ones(250_000_000)
    print(f"fp32: {products_per_second('MatMul', np.float32, np.float32, 'float', 'float') / 1e9:.0f} GFLOP/s")
    print(f"int8: {products_per_second('MatMulInteger', np.uint8, np.int8, 'int32', 'uint8') / 1e9:.0f} GOP/s")
    print(f"memory: {1 / min(timeit.repeat(gigabyte.sum, number=1, repeat=10)):.1f} GB/s")


if __name__ == "__main__":
    main()
