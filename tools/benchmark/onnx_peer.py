"""ONNX Runtime on AlphaGo's 12-layer policy network, with random weights.

It is given its input already unpacked, and has no mask or softmax to compute.
"""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime import quantization

NAME = f"ONNX Runtime {onnxruntime.__version__}"
PLANES = 48
LAYERS = 12


def policy_network(filters: int) -> onnx.ModelProto:
    random = np.random.default_rng(0)
    shapes = [(filters, PLANES, 5), *[(filters, filters, 3)] * (LAYERS - 1), (1, filters, 1)]
    nodes, tensors, source = [], [], "planes"
    for index, (outputs, inputs, side) in enumerate(shapes):
        weight = random.normal(0, (2 / inputs / side**2) ** 0.5, (outputs, inputs, side, side))
        tensors.append(numpy_helper.from_array(weight.astype(np.float32), f"weight{index}"))
        tensors.append(numpy_helper.from_array(np.full(outputs, 0.01, np.float32), f"bias{index}"))
        operands, source = [source, f"weight{index}", f"bias{index}"], f"sum{index}"
        nodes.append(helper.make_node("Conv", operands, [source], pads=[side // 2] * 4))
        if index < LAYERS:
            nodes.append(helper.make_node("Relu", [source], [f"layer{index}"]))
            source = f"layer{index}"
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", depth, 19, 19])]
        for name, depth in (("planes", PLANES), (source, 1))
    ]
    graph = helper.make_graph(nodes, "policy", ends[0], ends[1], tensors)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def random_planes(batch: int) -> dict[str, NDArray[np.float32]]:
    return {"planes": (np.random.default_rng(1).random((batch, PLANES, 19, 19)) < 0.12).astype("f")}


class Calibration:
    def __init__(self) -> None:
        self.batches = [random_planes(4)]

    def get_next(self) -> dict[str, NDArray[np.float32]] | None:
        return self.batches.pop() if self.batches else None


@cache
def model_file(folder: Path, filters: int, precision: str) -> Path:
    path = folder / f"{filters}-{precision}.onnx"
    if precision == "fp32":
        onnx.save(policy_network(filters), path)
    else:
        # It advises a preparation that this plain graph has no use for.
        logging.disable(logging.WARNING)
        quantization.quantize_static(
            model_file(folder, filters, "fp32"),
            path,
            Calibration(),
            quant_format=quantization.QuantFormat.QOperator,
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )
    return path


def load(model: Path, batch: int, threads: int) -> Callable[[], object]:
    """Returns a call that evaluates one batch."""
    options, inputs = onnxruntime.SessionOptions(), random_planes(batch)
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    return lambda: session.run(None, inputs)
