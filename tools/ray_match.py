"""Spread a match's shards over a Ray cluster, and merge them.

    python tools/ray_match.py --shards 64 --out games -- visits=200 policy --games 10000

Ray places the shards, and runs those of a lost worker again. Each comes back as it ends, so the
nodes need no shared disk, and the same command again plays only the shards that are missing.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

Files = dict[str, bytes]


def play_shard(hayago: str, arguments: list[str], shard: str, threads: int) -> Files:
    """Runs on a worker. Ray's CUDA_VISIBLE_DEVICES passes on to the match."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--shard", shard, "--threads", str(threads), "--out", folder]
        # If this worker is killed, the pipe closes, and the shell then ends the match.
        guard = 'exec 3<&0; "$@" & match=$!; (read _ <&3; kill $match) >&- 2>&- & wait $match'
        command = ["sh", "-c", guard, "sh", hayago, "match", *arguments, *options]
        reader, writer = os.pipe()
        try:
            ran = subprocess.run(command, stdin=reader, capture_output=True, check=False)
        finally:
            os.close(reader)
            os.close(writer)
        if ran.returncode != 0:
            raise RuntimeError(f"shard {shard}: {ran.stderr.decode(errors='replace').strip()}")
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def store(files: Files, folder: Path) -> None:
    """The folder appears whole or not at all."""
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    for name, content in files.items():
        (partial / name).write_bytes(content)
    partial.rename(folder)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--address", default="auto", help="the cluster's head")
    parser.add_argument("--shards", type=int, required=True, help="several for each worker")
    parser.add_argument("--out", type=Path, required=True, help="the merged match's folder")
    parser.add_argument("--cpus", type=int, default=1, help="cores, and threads, for each shard")
    parser.add_argument("--gpus", type=int, default=0, help="GPUs for each shard")
    parser.add_argument(
        "--hayago", default="hayago", help="the program, at the same path on every node"
    )
    parser.add_argument("match", nargs="+", help="after --, the arguments of `hayago match`")
    options = parser.parse_args()
    if options.shards < 1 or options.cpus < 1 or options.gpus < 0:
        parser.error("--shards and --cpus must be at least 1, and --gpus at least 0")
    if shutil.which(options.hayago) is None:
        parser.error(f"cannot find {options.hayago}; give its path with --hayago")
    return options


def main() -> int:
    options = parse()
    shards = Path(f"{options.out.resolve()}.shards")
    # A shard that is kept is never looked at again, so it must be of this very command.
    record, command = shards / "command", repr([options.shards, *options.match])
    if record.exists() and record.read_text() != command:
        sys.exit(f"{shards} holds the shards of {record.read_text()}; remove it, or change --out")
    folders = {
        f"{index}/{options.shards}": shards / str(index) for index in range(1, options.shards + 1)
    }

    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # A worker that vanishes without closing its connection is missed only at the next ping, and Ray
    # sends one every five minutes. Much shorter intervals risk gRPC's limit on pings.
    os.environ.setdefault("RAY_grpc_client_keepalive_time_ms", "70000")
    import ray

    try:
        ray.init(address=options.address, log_to_driver=False)
    except ConnectionError as error:
        sys.exit(f"cannot reach the cluster: {error}")
    # Only a lost worker is retried: a match that fails would fail again.
    task = ray.remote(num_cpus=options.cpus, num_gpus=options.gpus, max_retries=10)(play_shard)
    running = {
        task.remote(options.hayago, options.match, shard, options.cpus): folder
        for shard, folder in folders.items()
        if not folder.exists()
    }
    while running:
        [done], _ = ray.wait(list(running))
        try:
            files = ray.get(done)
        except ray.exceptions.RayError as error:
            sys.exit(str(getattr(error, "cause", error)))
        shards.mkdir(parents=True, exist_ok=True)
        if not record.exists():
            record.write_text(command)
        store(files, running.pop(done))
        print(f"{options.shards - len(running)} of {options.shards} shards", file=sys.stderr)
    merge = [options.hayago, "merge", *folders.values(), "--out", options.out]
    return subprocess.run(merge, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
