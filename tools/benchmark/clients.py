"""The least that a caller of each interface has to do."""

import ctypes
import json
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hayago
import numpy as np
from numpy.typing import NDArray

from .rig import Rig

Planes = NDArray[np.uint64]


class Dialogue:
    """A running command that reads lines."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin and process.stdout
        self.input, self.output = process.stdin, process.stdout

    def gtp(self, *commands: str) -> None:
        print(*commands, sep="\n", file=self.input, flush=True)
        for _ in commands:
            reply, _ = self.output.readline(), self.output.readline()
            if not reply.startswith("="):
                raise SystemExit(f"{commands} failed: {reply}")

    def analyse(self, moves: str, komi: float, visits: int, turns: list[int]) -> None:
        """`moves` is from `as_json`."""
        query = {"id": "", "rules": "chinese", "boardXSize": 19, "boardYSize": 19, "komi": komi}
        text = json.dumps(query | {"maxVisits": visits, "analyzeTurns": turns})
        print(f'{text[:-1]}, "moves": {moves}}}', file=self.input, flush=True)
        for _ in turns:
            if '"rootInfo"' not in (reply := self.output.readline()):
                raise SystemExit(f"the analysis failed: {reply}")


def as_json(game: hayago.Position) -> str:
    return json.dumps([["BW"[turn % 2], game.name(move)] for turn, move in enumerate(game.moves)])


@contextmanager
def running(rig: Rig, *words: object) -> Iterator[Dialogue]:
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    command = rig.command(*words)
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=quiet, text=True) as process:
        try:
            yield Dialogue(process)
        finally:
            process.kill()


@contextmanager
def serving(rig: Rig, *words: object) -> Iterator[str]:
    """Gives the URL of a server on loopback."""
    with running(rig, "serve", "--port=0", *words) as server:
        yield json.loads(server.output.readline())["url"]


@contextmanager
def posting(url: str, planes: Planes, is_binary: bool = True) -> Iterator[Callable[[], None]]:
    """Gives a call that posts these planes from a plain socket, and reads the reply's bytes."""
    tensor: dict[str, Any] = {"name": "planes", "shape": planes.shape, "datatype": "UINT64"}
    binary = planes.tobytes() if is_binary else b""
    data = (
        {"parameters": {"binary_data_size": len(binary)}} if binary else {"data": planes.tolist()}
    )
    text = json.dumps({"inputs": [tensor | data], "parameters": {"binary_data_output": is_binary}})
    request = (
        f"POST /v2/models/hayago/infer HTTP/1.1\r\ncontent-length: {len(text) + len(binary)}\r\n"
        f"inference-header-content-length: {len(text)}\r\n\r\n{text}"
    ).encode() + binary
    address = "127.0.0.1", int(url.rpartition(":")[2])
    with socket.create_connection(address) as stream, stream.makefile("rb") as replies:

        def post() -> None:
            stream.sendall(request)
            status, *lines = iter(replies.readline, b"\r\n")
            length = next(line for line in lines if line.startswith(b"content-length:"))
            body = replies.read(int(length.partition(b":")[2]))
            if b" 200 " not in status:
                raise SystemExit(f"the server refused: {body!r}")

        yield post


class _Config(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_char_p) for name in ("weights", "backend", "precision")),
        ("threads", ctypes.c_uint32),
    )


@contextmanager
def in_c(rig: Rig, planes: Planes, weights: Path | None = None) -> Iterator[Callable[[], None]]:
    """Gives a call that evaluates these planes with the C library."""
    library, model = ctypes.CDLL(str(rig.build / "libhayago.so")), ctypes.c_void_p()
    library.hayago_last_error.restype = ctypes.c_char_p

    def check(status: int) -> None:
        if status:
            raise SystemExit(f"the C library failed: {library.hayago_last_error()}")

    config = _Config(weights and bytes(weights), b"cpu", None, rig.threads)
    check(library.hayago_open(ctypes.byref(config), ctypes.byref(model)))
    policy, value = np.empty(planes.shape, np.float32), np.empty(len(planes), np.float32)
    call = model, ctypes.c_size_t(len(planes)), planes.ctypes, None, policy.ctypes, value.ctypes
    try:
        yield lambda: check(library.hayago_evaluate_planes(*call))
    finally:
        library.hayago_close(model)
