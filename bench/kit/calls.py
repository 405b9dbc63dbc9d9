"""Measures the CPU that servers spend on a call."""

import os
import statistics
import sys
import time
from dataclasses import dataclass

from .clients import HttpClient, StdioClient, verify
from .processes import (
    ALL_CORES,
    AUDIENCE,
    LOAD_CORE,
    SERVER_CORE,
    Command,
    Shop,
    cpu_micros,
    free_port,
    megabytes,
    running,
    settle,
)

Figures = dict[str, float]
Table = dict[str, dict[str, Figures]]  # by workload, then contender


@dataclass
class Contender:
    name: str
    command: Command
    stdio: bool = False
    signed_in: bool = False
    warm_up_s: int = 1


def measure(contender: Contender, shop: Shop, workload: str, seconds: int) -> Figures:
    cases, env = shop.cases[workload], {"SHOP_URL": shop.url}
    if contender.signed_in:
        env |= {"FACADE_ISSUER": shop.url, "FACADE_AUDIENCE": AUDIENCE}
    port = None if contender.stdio else free_port()
    command = [*contender.command, "--http", f"127.0.0.1:{port}"] if port else contender.command
    started = time.monotonic()
    with running(command, SERVER_CORE, env, port) as process:
        client = HttpClient(port, shop.tokens if contender.signed_in else []) if port else StdioClient(process)
        verify(contender.name, cases[0], client.call(cases[0]))
        start_ms = (time.monotonic() - started) * 1e3
        for case in cases[1:]:
            verify(contender.name, case, client.call(case))
        client.load(cases, contender.warm_up_s)
        settle(process.pid)
        before = cpu_micros(process.pid)
        load = client.load(cases, seconds)
        cpu = cpu_micros(process.pid) - before
        return {
            "cpu_us": cpu / max(load.calls, 1),
            "calls_per_s": load.calls / load.micros * 1e6,
            "p99_ms": load.p99 / 1e3,
            "rss_mb": megabytes(process.pid, "VmHWM"),
            "start_ms": start_ms,
            "busy": cpu / load.micros,
            "errors": load.errors,
        }


def combine(rounds: list[Figures]) -> Figures:
    medians = {key: statistics.median(r[key] for r in rounds) for key in rounds[0]}
    cpu = [r["cpu_us"] for r in rounds]
    return medians | {"spread": (max(cpu) - min(cpu)) / medians["cpu_us"], "errors": sum(r["errors"] for r in rounds)}


def compare(contenders: list[Contender], shop: Shop, workloads: list[str], rounds: int, seconds: int) -> Table:
    """Contenders take turns, so that a slow moment of the machine does not fall on one alone."""
    taken: dict[str, dict[str, list[Figures]]] = {w: {c.name: [] for c in contenders} for w in workloads}
    os.sched_setaffinity(0, {LOAD_CORE})  # wrk inherits this
    for number in range(1, rounds + 1):
        for workload in workloads:
            for contender in contenders:
                figures = measure(contender, shop, workload, seconds)
                print(f"round {number}: {workload} {contender.name} {figures['cpu_us']:.1f} µs", file=sys.stderr)
                taken[workload][contender.name].append(figures)
    os.sched_setaffinity(0, ALL_CORES)
    table = {w: {name: combine(figures) for name, figures in by_name.items()} for w, by_name in taken.items()}
    for workload, by_name in taken.items():
        for name in by_name if "facade" in by_name else ():
            pairs = zip(by_name[name], by_name["facade"], strict=True)
            table[workload][name]["facade_speedup"] = statistics.median(a["cpu_us"] / b["cpu_us"] for a, b in pairs)
    return table
