"""Measures how long an author waits: after an edit, and for specs of several sizes."""

import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from .calls import Figures, Table
from .clients import StdioClient, verify
from .processes import KIT, WORK, Command, Shop, environment
from .shop import Case

SIZES = [5, 50, 500]
EDITS = 5


def write_spec(tools: int | None, mark: str = "") -> Path:
    """The shop's spec, filled up to `tools` with variants of its own three. `mark` makes every variant new."""
    text = (KIT / "facade.yaml").read_text()
    head, *originals = re.split(r"(?m)^  # Workload .*\n", text)
    variants = []
    for number in range((tools or len(originals)) - len(originals)):
        renamed = originals[number % len(originals)].replace(":", f"_{number}:", 1)
        variants.append(renamed.replace("get: /", f"get: /v{number}{mark}/"))
    folder = WORK / f"specs/{tools or 'shop'}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "facade.yaml").write_text("".join([head, *variants, *originals]))
    return folder


def release_build(cli: Path, tools: int | None) -> Path:
    folder = write_spec(tools)
    subprocess.run([cli, "build", folder, "--out", folder / "server", "--release"], check=True, stdout=sys.stderr)
    return folder / "server"


def run(command: Command, shop: Shop, folder: Path | None = None) -> str:
    done = subprocess.run(
        command, env=environment({"SHOP_URL": shop.url}), cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def seconds(work: Callable[[], object]) -> float:
    started = time.monotonic()
    work()
    return time.monotonic() - started


def time_edits(file: Path, old: str, new: str, case: Case, answer: Callable[[Case], None]) -> Figures:
    """Each edit adds a word to the `city` of `get_order`, and ends when an answer has that word."""
    original = file.read_text()
    before, found, after = original.rpartition(old)
    assert found, f"{file} has no {old}"
    edited, unedited = [], []
    try:
        for _ in range(EDITS + 1):
            word = f"e{time.time_ns()}"
            file.write_text(before + new.replace("WORD", word) + after)
            wanted = replace(case, answer=case.answer | {"city": case.answer["city"] + word})
            edited.append(seconds(partial(answer, wanted)))
            unedited.append(seconds(partial(answer, wanted)))
    finally:
        file.write_text(original)
    # The first fills the caches.
    return {"edit_s": statistics.median(edited[1:]), "no_edit_s": statistics.median(unedited[1:])}


def edit_peer(shop: Shop) -> Figures:
    def answer(case: Case) -> None:
        run(["cargo", "build", "--quiet", "--bin", "rmcp-typed", "--target-dir", "target"], shop, WORK / "rust")
        binary, env = WORK / "rust/target/debug/rmcp-typed", environment({"SHOP_URL": shop.url})
        with subprocess.Popen([binary], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                verify("rmcp-typed", case, StdioClient(process).call(case))
            finally:
                process.kill()

    source, old = WORK / "rust/src/bin/rmcp-typed.rs", "city: order.ship_to.city"
    return time_edits(source, old, f'{old} + "WORD"', shop.cases["one"][0], answer)


def edit_spec(cli: Path, folder: Path, shop: Shop) -> Figures:
    def answer(case: Case) -> None:
        said = run([cli, "call", folder, case.tool, *(f"{key}={value}" for key, value in case.arguments.items())], shop)
        if case.answer["city"] not in said:
            sys.exit(f"facade call gave an old or wrong answer: {said}")

    old = "city: order.SHIP_TO.CITY"
    return time_edits(folder / "facade.yaml", old, f"{old} ~ 'WORD'", shop.cases["one"][0], answer)


def edits(cli: Path, shop: Shop) -> Table:
    return {"edit": {"rmcp-typed": edit_peer(shop), "facade": edit_spec(cli, write_spec(None), shop)}}


def growth(cli: Path, shop: Shop) -> Table:
    """Every spec is new to the cache, which has only the runtime."""

    def of(tools: int) -> Figures:
        folder = write_spec(tools, mark=f"-{time.time_ns()}")
        return {
            "check_s": statistics.median(seconds(lambda: run([cli, "check", folder], shop)) for _ in range(3)),
            "expand_s": statistics.median(seconds(lambda: run([cli, "expand", folder], shop)) for _ in range(3)),
            "build_s": seconds(lambda: run([cli, "build", folder, "--out", folder / "debug-server"], shop)),
        } | edit_spec(cli, folder, shop)

    run([cli, "build", write_spec(None), "--out", WORK / "specs/debug-server"], shop)
    return {"tools": {f"facade-{tools}": of(tools) for tools in SIZES}}
