"""The two clients that check a server's answers and put it under load."""

import http.client
import itertools
import json
import os
import select
import subprocess
import sys
import tempfile
import time
from collections import deque
from contextlib import closing
from dataclasses import dataclass

from .processes import KIT
from .shop import Case

PROTOCOL = "2026-07-28"
OPEN_CALLS = 32


@dataclass
class Load:
    calls: int
    micros: float
    p50: float
    p99: float
    errors: int
    typed_errors: int = 0


def request(case: Case, number: int | str = 1) -> str:
    meta = {"protocolVersion": PROTOCOL, "clientCapabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    prefixed = {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}
    params = {"name": case.tool, "arguments": case.arguments, "_meta": prefixed}
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}, separators=(",", ":"))


def verify(name: str, case: Case, reply: str) -> None:
    try:
        result = json.loads(reply)["result"]
        if result["structuredContent"] == json.loads(result["content"][-1]["text"]) == case.answer:
            return
    except (ValueError, LookupError):
        pass
    sys.exit(f"{name} gave a wrong answer to {case.tool} {case.arguments}\nwanted: {case.answer}\ngot: {reply}")


class HttpClient:
    """Loads with wrk. Each request carries the next of `tokens`, if there are any."""

    def __init__(self, port: int, tokens: list[str]) -> None:
        self.port, self.tokens = port, tokens

    @staticmethod
    def headers(case: Case) -> dict[str, str]:
        return {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": PROTOCOL,
            "Mcp-Method": "tools/call",
            "Mcp-Name": case.tool,
        }

    def call(self, case: Case) -> str:
        signed = {"Authorization": f"Bearer {self.tokens[0]}"} if self.tokens else {}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=10)) as connection:
            connection.request("POST", "/mcp", request(case), self.headers(case) | signed)
            return connection.getresponse().read().decode()

    def load(self, cases: list[Case], seconds: int, connections: int = OPEN_CALLS, pause_ms: int = 0) -> Load:
        tokens = self.tokens or [""] * len(cases)
        with tempfile.NamedTemporaryFile("w") as lines:
            lines.writelines(f"{token}\t{request(case)}\n" for token, case in zip(tokens, itertools.cycle(cases)))
            lines.flush()
            wrk = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=15s", f"-s{KIT / 'load.lua'}"]
            wrk += [f"-H{key}: {value}" for key, value in self.headers(cases[0]).items()]
            wrk += [f"http://127.0.0.1:{self.port}/mcp", "--", lines.name, str(pause_ms)]
            report = subprocess.check_output(wrk, text=True)
        return Load(**json.loads(report.splitlines()[-1]))


class StdioClient:
    """Keeps calls open on a server's pipes, sending a new one for each reply."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.input, self.output = process.stdin.fileno(), process.stdout.fileno()
        self.numbers = itertools.count(1)

    def call(self, case: Case) -> str:
        os.write(self.input, request(case, next(self.numbers)).encode() + b"\n")
        return self.read_lines().decode()

    def read_lines(self) -> bytes:
        lines = b""
        while not lines.endswith(b"\n"):
            more = os.read(self.output, 1 << 18) if select.select([self.output], [], [], 10)[0] else b""
            if not more:
                sys.exit("the server gave no answer on stdio")
            lines += more
        return lines

    def load(self, cases: list[Case], seconds: int) -> Load:
        """Latencies pair the nth request with the nth reply, since reading ids would make this client the limit."""
        templates = itertools.cycle([request(case, "ID").replace('"ID"', "%d").encode() + b"\n" for case in cases])
        sent_at: deque[float] = deque()
        latencies: list[float] = []
        started, due, successes = time.monotonic(), OPEN_CALLS, 0
        while due or sent_at:
            if due:
                sent_at.extend([time.monotonic()] * due)
                os.write(self.input, b"".join([next(templates) % next(self.numbers) for _ in range(due)]))
            lines, now = self.read_lines(), time.monotonic()
            answered = lines.count(b"\n")
            successes += lines.count(b'"structuredContent"')
            latencies += [now - sent_at.popleft() for _ in range(answered)]
            due = answered if now < started + seconds else 0
        micros, calls = (time.monotonic() - started) * 1e6, len(latencies)
        latencies.sort()
        return Load(calls, micros, latencies[calls // 2] * 1e6, latencies[calls * 99 // 100] * 1e6, calls - successes)
