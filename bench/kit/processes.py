"""Starts servers on a core of their own, and reads what they have used."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .shop import Case, generate

Command = Sequence[str | Path]

KIT = Path(__file__).resolve().parent.parent
WORK = Path(os.environ.get("BENCH_DIR") or Path(tempfile.gettempdir(), "facade-bench")).resolve()
ALL_CORES = os.sched_getaffinity(0)
LOAD_CORE, SERVER_CORE = sorted(ALL_CORES)[-2:]
AUDIENCE = "https://shop.example/mcp"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def environment(more: Mapping[str, str]) -> dict[str, str]:
    """A proxy from the environment must not come between two local processes."""
    return {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")} | dict(more)


@contextmanager
def running(command: Command, core: int, env: Mapping[str, str], port: int | None) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a server on one core, with its log in a file. With a port, it waits until the server listens there."""
    with tempfile.TemporaryFile("w+") as log:
        pinned: Command = ["taskset", "-c", str(core), *command]
        output = log if port else subprocess.PIPE
        with subprocess.Popen(
            pinned, env=environment(env), stdin=subprocess.PIPE, stdout=output, stderr=log
        ) as process:
            try:
                deadline = time.monotonic() + 30
                while port and not listens(port):
                    if process.poll() is not None or time.monotonic() > deadline:
                        log.seek(0)
                        sys.exit(f"{' '.join(map(str, command))} did not start. Has ./setup run?\n{log.read()}")
                    time.sleep(0.0005)
                yield process
            finally:
                process.kill()


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def cpu_micros(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) * 1e6 / os.sysconf("SC_CLK_TCK")


def megabytes(pid: int, field: str) -> float:
    """Memory: `VmRSS` now, or `VmHWM` at its peak."""
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024


def settle(pid: int) -> None:
    """Waits for the calls that the warm-up left behind, so that their CPU is not counted."""
    for _ in range(50):
        before = cpu_micros(pid)
        time.sleep(0.1)
        if cpu_micros(pid) == before:
            return


@dataclass
class Shop:
    """The legacy API, which is also the issuer of `tokens`."""

    url: str
    cases: dict[str, list[Case]]
    tokens: list[str]


@contextmanager
def shop(seed: int) -> Iterator[Shop]:
    with tempfile.TemporaryDirectory() as scratch:
        data, port = Path(scratch, "data"), free_port()
        url, cases = f"http://127.0.0.1:{port}", generate(data, seed)
        issue: Command = ["node", KIT / "issuer.mjs", data, url, AUDIENCE, str(len(cases["one"]))]
        tokens = subprocess.check_output(issue, text=True).split()
        Path(scratch, "nginx.conf").write_text((KIT / "nginx.conf").read_text().replace("PORT", str(port)))
        nginx = shutil.which("nginx") or "/usr/sbin/nginx"
        with running([nginx, "-p", scratch, "-c", "nginx.conf", "-e", "stderr"], LOAD_CORE, {}, port):
            yield Shop(url, cases, tokens)
