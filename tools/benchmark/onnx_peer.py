"""Times hayago's CPU back end beside ONNX Runtime, on one thread, in one run.

Both run AlphaGo's 12-layer policy network with random weights. ONNX Runtime is given its input
already unpacked, and has no mask or softmax to compute. The two take turns, and each keeps its
best round, so that a noisy machine treats them alike.

    python tools/compare_onnxruntime.py target/release/hayago
"""

import argparse
import json
import subprocess
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime import quantization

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


def onnxruntime_rate(model: Path, batch: int, seconds: float) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    inputs = random_planes(batch)
    session.run(None, inputs)
    started, done = time.perf_counter(), 0
    while time.perf_counter() - started < seconds:
        session.run(None, inputs)
        done += batch
    return done / (time.perf_counter() - started)


def hayago_rate(binary: Path, filters: int, precision: str, batch: int, seconds: float) -> float:
    command = [str(binary.resolve()), "bench", "net", "--backend=cpu", "--threads=1", "--json"]
    command += [f"--filters={filters}", f"--precision={precision}", f"--batch={batch}"]
    result = subprocess.run([*command, f"--seconds={seconds}"], capture_output=True, check=True)
    return float(json.loads(result.stdout)["per_second"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of hayago")
    parser.add_argument("--filters", type=int, default=192)
    parser.add_argument("--seconds", type=float, default=1.5, help="for each round")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    with TemporaryDirectory() as folder:
        models = {precision: Path(folder, f"{precision}.onnx") for precision in ("int8", "fp32")}
        onnx.save(policy_network(arguments.filters), models["fp32"])
        quantization.quantize_static(
            models["fp32"],
            models["int8"],
            Calibration(),
            quant_format=quantization.QuantFormat.QOperator,
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )
        print(f"Evaluations/s at {arguments.filters} filters on one thread\n")
        print(f"| Precision | Batch | hayago | ONNX Runtime {onnxruntime.__version__} | Ratio |")
        print("|---|---|---|---|---|")
        for (precision, model), batch in product(models.items(), (1, 16)):
            ours = theirs = 0.0
            for _ in range(arguments.rounds):
                setting = (arguments.filters, precision, batch, arguments.seconds)
                ours = max(ours, hayago_rate(arguments.binary, *setting))
                theirs = max(theirs, onnxruntime_rate(model, batch, arguments.seconds))
            print(f"| {precision} | {batch} | {ours:.0f} | {theirs:.0f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
