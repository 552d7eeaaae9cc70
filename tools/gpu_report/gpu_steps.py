"""What the report runs, the most valuable first."""

import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from step_runner import StepRunner

PRECISIONS = ("int8", "fp16")
PORTABLE_KERNELS = ("tile256", "tile64")
NSIGHT_SECTIONS = ("SpeedOfLight", "ComputeWorkloadAnalysis", "MemoryWorkloadAnalysis")


@dataclass(frozen=True)
class Scale:
    filters: int
    layers: int
    # More than two for each multiprocessor, so that a block takes several boards.
    positions: int
    large_batch: int
    sweep: tuple[int, ...]
    seconds: float
    games: int
    moves: int
    visits: int


FULL = Scale(192, 12, 300, 1056, tuple(2**power for power in range(12)), 1.0, 4000, 60, 500_000)
REHEARSAL = Scale(64, 2, 2, 3, (1, 2), 0.0, 2, 1, 2)


def run_all(runner: StepRunner, binary: Path, out: Path, scale: Scale) -> None:
    def hayago(words: str) -> list[object]:
        return [binary, *words.split(), "--backend=cuda", "--json"]

    network = f"--filters={scale.filters} --layers={scale.layers}"
    tiny = "--filters=64 --layers=2 --positions=2"
    query = "--query-gpu=name,driver_version,power.limit,clocks.max.sm"
    runner.run("card", ["nvidia-smi", query, "--format=csv,noheader"], 10)
    offered = runner.run("Hopper probe", hayago(f"verify {tiny} --kernel=hopper"), 30)
    no_hopper = "needs an H100 or H200" if "no kernel here fits" in offered.text else ""
    if no_hopper:
        runner.run("Hopper probe", offered.command, 0, skip=no_hopper)
    kernels = dict.fromkeys(PORTABLE_KERNELS, "") | {"hopper": no_hopper}

    for kernel, skip in kernels.items():
        words = f"verify {network} --positions={scale.positions} --kernel={kernel}"
        runner.run(f"verify {kernel}", hayago(words), 40, skip=skip)
    for precision in PRECISIONS:
        words = f"bench wgmma --precision={precision} --seconds={5 * scale.seconds}"
        runner.run(f"wgmma {precision}", hayago(words), 20, skip=no_hopper)
        for kernel in ("hopper", "portable"):
            words = f"profile {network} --kernel={kernel} --precision={precision}"
            words += f" --batch={scale.large_batch} --sweep={scale.large_batch}"
            words += f" --seconds={scale.seconds}"
            pictures = [f"--trace={out / f'{kernel}-{precision}.trace.json'}"]
            command = hayago(words) + pictures
            runner.run(f"{kernel} {precision}", command, 20, skip=kernels.get(kernel, ""))
    batches = ",".join(map(str, scale.sweep))
    words = f"profile {network} --kernel=mixed --sweep={batches} --seconds={scale.seconds / 5}"
    runner.run("sweep", [*hayago(words), f"--svg={out / 'sweep.svg'}"], 30)

    with TemporaryDirectory() as folder:
        (opening := Path(folder, "opening.sgf")).write_text("(;B[pd];W[dp])")
        runner.run("start-up", [*hayago("eval"), opening], 20)
    peer = [sys.executable, Path(__file__).with_name("cudnn_peer.py"), binary, *network.split()]
    peer += [f"--batches={scale.large_batch},{batches}", f"--seconds={scale.seconds / 2}"]
    runner.run("cuDNN", peer, 90)

    for kernel in ("portable", "mixed"):
        # Under other rules the time would go to the rollouts that count these unfinished games.
        players = "visits=16,lambda=0 visits=16,lambda=0 --rules=tromp-taylor"
        words = f"bench match {players} --games={scale.games} --max-moves={scale.moves}"
        runner.run(f"match {kernel}", hayago(f"{words} --kernel={kernel}"), 30)
    # These three are compared, so they share the embedded network and the kernel.
    runner.run("net mixed", hayago(f"bench net --kernel=mixed --seconds={scale.seconds}"), 10)
    for share in (0, 0.5):
        words = f"bench search --player=lambda={share} --visits={scale.visits} --kernel=mixed"
        runner.run(f"search {share}", hayago(words), 15)
    runner.run("verify shipped", hayago(f"verify --positions={scale.positions}"), 30)
    for kernel, skip in kernels.items():
        for tool in ("memcheck", "racecheck"):
            sanitizer = ["compute-sanitizer", "--tool", tool, "--error-exitcode", 1]
            command = [*sanitizer, *hayago(f"verify {tiny} --kernel={kernel}")]
            runner.run(f"{tool} {kernel}", command, 25, skip=skip)
    # The launches of the start-up check are passed over.
    for kernel, name, checks in (("hopper", "tower", 1), ("tile256", "conv3", scale.layers - 1)):
        ncu = [
            "ncu",
            "--kernel-name",
            f"regex:{name}",
            "--launch-skip",
            checks,
            "--launch-count",
            1,
        ]
        ncu += ["--clock-control", "none", *(f"--section={each}" for each in NSIGHT_SECTIONS)]
        words = f"bench net {network} --kernel={kernel} --batch={scale.large_batch} --seconds=0"
        runner.run(f"Nsight {kernel}", [*ncu, *hayago(words)], 30, skip=kernels[kernel])
