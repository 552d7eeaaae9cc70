"""Starts a server on loopback, and keeps 64 clients on it, of which 16 misbehave.

Every answer is compared bit for bit with the `hayago` package's own, and the server's memory is
printed as it goes. It exits with 1 if an answer is wrong or a good client is refused.

    python tools/soak_server.py target/release/hayago --minutes 5
"""

import argparse
import http.client
import json
import socket
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import hayago
import numpy as np

ROUTE = "/v2/models/hayago/infer"
GOOD, BAD = 48, 16


class Soak:
    def __init__(self, port: int, seconds: float) -> None:
        model, position, planes = hayago.Model(), hayago.Position(), []
        for _ in range(200):
            position.play(int(model.evaluate([position])[0].argmax()))
            planes.append(position.planes())
        self.planes = np.array(planes)
        self.policy, self.value = model.evaluate(self.planes)
        self.port, self.deadline = port, time.monotonic() + seconds

    def request(self, rows: list[int], name: str, in_json: bool) -> tuple[bytes, dict[str, str]]:
        tensor: dict[str, object] = {
            "name": "planes",
            "datatype": "UINT64",
            "shape": [len(rows), 361],
        }
        if in_json:
            tensor["data"] = self.planes[rows].tolist()
            return json.dumps({"id": name, "inputs": [tensor]}).encode(), {}
        tensor["parameters"] = {"binary_data_size": self.planes[rows].nbytes}
        head = json.dumps(
            {"id": name, "inputs": [tensor], "parameters": {"binary_data_output": True}}
        )
        return head.encode() + self.planes[rows].tobytes(), {
            "Inference-Header-Content-Length": str(len(head))
        }

    def behave(self, number: int) -> Counter[str]:
        random, counts = np.random.default_rng(number), Counter[str]()
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        while time.monotonic() < self.deadline:
            rows = random.integers(len(self.planes), size=random.integers(1, 17)).tolist()
            name, in_json = f"{number}.{counts.total()}", number % 4 == 0
            connection.request("POST", ROUTE, *self.request(rows, name, in_json))
            response = connection.getresponse()
            body = response.read()
            if response.status != 200:
                counts[f"refused with {response.status}"] += 1
                continue
            length = int(response.headers.get("Inference-Header-Content-Length", len(body)))
            reply, numbers = json.loads(body[:length]), np.frombuffer(body[length:], np.float32)
            if in_json:
                numbers = np.concatenate([output["data"] for output in reply["outputs"]], dtype="f")
            expected = np.append(self.policy[rows], self.value[rows])
            counts[
                "right" if reply["id"] == name and np.array_equal(numbers, expected) else "wrong"
            ] += 1
        return counts

    def misbehave(self, number: int) -> Counter[str]:
        random, counts = np.random.default_rng(number), Counter[str]()
        body, headers = self.request([0] * 32, "bad", in_json=False)
        extra = "".join(f"{name}: {value}\r\n" for name, value in headers.items())

        def post(length: int) -> bytes:
            head = f"POST {ROUTE} HTTP/1.1\r\nHost: localhost\r\n{extra}"
            return f"{head}Content-Length: {length}\r\n\r\n".encode()

        # What each sends, and for how long it then neither reads nor writes.
        faults = {
            "sent noise": (random.bytes(4096), 0.2),
            "sent a malformed body": (post(4096) + random.bytes(4096), 0.2),
            "promised too much": (post(2**40), 0.2),
            "vanished in a request": (post(len(body)) + body[:5000], 0.0),
            "vanished before the answer": (post(len(body)) + body, 0.0),
            "stalled in the headers": (post(1)[:30], 12.0),
            "stalled in a large body": (post(30 << 20) + bytes(4 << 20), 12.0),
            "never read": ((post(len(body)) + body) * 8, 12.0),
        }
        name, (data, silence) = list(faults.items())[number % len(faults)]
        while (left := self.deadline - time.monotonic()) > 0:
            with (
                suppress(OSError),
                socket.create_connection(("127.0.0.1", self.port), 20) as stream,
            ):
                stream.sendall(data)
                time.sleep(min(silence, left))
            counts[name] += 1
            time.sleep(0.2)
        return counts


def resident_mib(process: int) -> int:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) >> 10 for line in lines if line.startswith("VmRSS"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--minutes", type=float, default=5)
    arguments = parser.parse_args()
    command = [str(arguments.binary.resolve()), "serve", "--port=0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        assert server.stdout
        try:
            port = int(json.loads(server.stdout.readline())["url"].rpartition(":")[2])
            soak, memory = Soak(port, 60 * arguments.minutes), []
            with ThreadPoolExecutor(GOOD + BAD) as pool:
                clients = [
                    pool.submit(soak.behave if n < GOOD else soak.misbehave, n)
                    for n in range(GOOD + BAD)
                ]
                for _ in range(10):
                    time.sleep(5.9 * arguments.minutes)
                    memory.append(resident_mib(server.pid))
                counts = sum((client.result() for client in clients), Counter[str]())
        finally:
            server.terminate()
    print(json.dumps({"requests": counts, "memory_mib": memory, "exit_status": server.returncode}))
    raise SystemExit(
        server.returncode or any(name.startswith(("wrong", "refused")) for name in counts)
    )


if __name__ == "__main__":
    main()
