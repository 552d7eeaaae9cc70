"""AlphaGo's policy network on cuDNN at its best, printed as one line of JSON for each batch size.

It is fp16, channels-last and autotuned, with bias and ReLU fused and the input padded to 64 planes.
A CUDA graph holds everything from packed planes in pinned memory to probabilities there, and three
streams keep batches in flight. Without a GPU it runs plainly on the CPU, as a rehearsal.
"""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

ON_GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if ON_GPU else "cpu")
DTYPE = torch.half if ON_GPU else torch.float
LEGAL_MASK = 0xFF << 20
STREAMS = 3


def real_positions(binary: Path) -> Tensor:
    """Packed planes from one game of the engine against itself."""

    def hayago(*words: object) -> bytes:
        command = [str(word) for word in (binary, *words, "--backend=cpu", "--json")]
        return subprocess.run(command, capture_output=True, check=True).stdout

    with TemporaryDirectory() as folder:
        hayago("match", "policy", "policy", "--games=1", "--max-moves=280", "--out", folder)
        game = next(Path(folder).glob("*.sgf"))
        replies = [hayago("eval", game, "--planes", "--move", move) for move in range(8, 280, 17)]
    return torch.from_numpy(np.array([json.loads(reply)["planes"] for reply in replies], np.int64))


class Policy:
    def __init__(self, filters: int, layers: int) -> None:
        torch.manual_seed(0)
        shapes = [(filters, 64, 5, 5), *[(filters, filters, 3, 3)] * (layers - 1)]
        kernels = [torch.nn.init.kaiming_normal_(torch.empty(shape)) for shape in shapes]
        self.kernels = [k.to(DEVICE, DTYPE, memory_format=torch.channels_last) for k in kernels]
        self.bias = torch.full([filters], 0.01, device=DEVICE, dtype=DTYPE)
        self.head = (torch.randn(filters) / filters**0.5).to(DEVICE, DTYPE)
        self.point_bias = torch.zeros(361, device=DEVICE)
        self.bits = (torch.arange(256)[:, None] >> torch.arange(8) & 1).to(DEVICE, DTYPE)

    def __call__(self, planes: Tensor) -> Tensor:
        x = F.embedding(planes.view(torch.uint8).int(), self.bits)
        x = x.view(-1, 19, 19, 64).permute(0, 3, 1, 2)
        for kernel in self.kernels:
            padding = (kernel.shape[2] // 2,) * 2
            if ON_GPU:
                x = torch.cudnn_convolution_relu(x, kernel, self.bias, (1, 1), padding, (1, 1), 1)
            else:
                x = F.conv2d(x, kernel, self.bias, padding=padding).relu()
        logits: Tensor = (x.permute(0, 2, 3, 1) @ self.head).flatten(1) + self.point_bias
        return logits.masked_fill(planes & LEGAL_MASK == 0, -1e9).softmax(1)


class Lane:
    """One batch in flight."""

    def __init__(self, policy: Policy, planes: Tensor) -> None:
        self.policy, self.planes = policy, planes.pin_memory() if ON_GPU else planes
        self.probabilities = torch.empty(planes.shape, pin_memory=ON_GPU)
        if ON_GPU:
            self.stream, self.graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
            with torch.cuda.stream(self.stream):
                self._run()  # autotunes, which a capture would forbid
            self.stream.synchronize()
            with torch.cuda.graph(self.graph, stream=self.stream):
                self._run()

    def _run(self) -> None:
        probabilities = self.policy(self.planes.to(DEVICE, non_blocking=True))
        self.probabilities.copy_(probabilities, non_blocking=True)

    def submit(self) -> None:
        if not ON_GPU:
            return self._run()
        with torch.cuda.stream(self.stream):
            self.graph.replay()

    def collect(self) -> None:
        if ON_GPU:
            self.stream.synchronize()


def measure(policy: Policy, positions: Tensor, batch: int, seconds: float) -> dict[str, float]:
    lanes = [Lane(policy, positions[torch.arange(batch) % len(positions)]) for _ in range(STREAMS)]
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds / 2:
        started = time.perf_counter()
        lanes[0].submit()
        lanes[0].collect()
        times.append(time.perf_counter() - started)
    torch.testing.assert_close(lanes[0].probabilities.sum(1), torch.ones(batch), atol=1e-3, rtol=0)

    started, batches = time.perf_counter(), 0
    while batches == 0 or time.perf_counter() - started < seconds:
        for lane in lanes:
            lane.collect()
            lane.submit()
        batches += STREAMS
    for lane in lanes:
        lane.collect()
    per_second = batches * batch / (time.perf_counter() - started)
    return {"batch": batch, "per_second": per_second, "latency": statistics.median(times)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--filters", type=int, default=192)
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--batches", default="1,16,256,1056")
    parser.add_argument("--seconds", type=float, default=0.5)
    arguments = parser.parse_args()
    if arguments.seconds > 0 and not ON_GPU:
        parser.error("PyTorch sees no GPU; only a rehearsal, with --seconds=0, runs without one")
    torch.backends.cudnn.benchmark = True
    policy = Policy(arguments.filters, arguments.layers)
    positions = real_positions(arguments.binary.resolve())
    for batch in map(int, arguments.batches.split(",")):
        print(json.dumps(measure(policy, positions, batch, arguments.seconds)), flush=True)


if __name__ == "__main__":
    main()
