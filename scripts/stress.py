#!/usr/bin/env python3
"""Time cudacheck on generated input: hostile files, functions of growing length, many includes, and copies of a tree.

Each run has a 2 GiB data limit. Needs Linux and GNU time.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmark import Runner, exit_code, find, print_ratio

CALL = "cudaFree(p);"
CHECK = "#define CHECK(x) do { if ((x) != cudaSuccess) abort(); } while (0)\n"


def function(body: str) -> str:
    return f"int f(void* p, int n) {{\n{body}\nreturn 0;\n}}\n"


def numbered(count: int, *lines: str) -> str:
    """Each of `lines` in turn, `count` times over, with a number for its `@`."""
    return "".join(line.replace("@", str(number)) + "\n" for line in lines for number in range(count))


def noise(words: list[str]) -> str:
    return CALL + "".join(random.Random(1).choices(words, k=2_000_000))


def doubling_macro() -> str:
    levels = "".join(f"#define M{level + 1}(x) M{level}(x); M{level}(x)\n" for level in range(60))
    return "#define M0(x) x\n" + levels + function("M60(cudaFree(p));")


def chain(count: int, first: str, each: str = "") -> str:
    """Functions that each call the one before, and then run `each`."""
    links = "".join(f"void f{number + 1}() {{ f{number}(); {each} }}\n" for number in range(count))
    return f"void f{count}();\nvoid f0() {{ {first} }}\n{links}"


LAUNCH = "k<<<1, 1>>>();"
STATUS, TEST = "cudaError_t e@ = cudaFree(p);", 'if (e@ != cudaSuccess) puts("no");'
HOSTILE: dict[str, Callable[[], str]] = {
    "20,000 `else if`s": lambda: function(numbered(20_000, f"if (n == @) {CALL} else") + ";"),
    "100,000 nested brackets": lambda: function("(" * 100_000 + "cudaFree(p)" + ")" * 100_000 + ";"),
    "A 50 MB table beside a CUDA call": lambda: "int t[] = {" + "1234567," * 6_250_000 + "};\n" + function(CALL),
    "One 300 KB line": lambda: function(CALL * 25_000),
    "5,000 nested `#if`s": lambda: "#if A\n" * 5000 + function(CALL) + "#endif\n" * 5000,
    "300 `#if`/`#else` pairs in a function": lambda: function(numbered(300, f"#if A@\n{CALL}\n#else\n{CALL}\n#endif")),
    "A macro that doubles 60 times": doubling_macro,
    "2,000 statuses, each tested at once": lambda: function(numbered(2000, STATUS + TEST)),
    "2,000 statuses, all tested at the end": lambda: function(numbered(2000, STATUS, TEST)),
    "A launch under a chain of 20,000 calls": lambda: chain(20_000, LAUNCH),
    "A ring of 20,000 calls": lambda: chain(20_000, f"f20000(); {LAUNCH}"),
    "A chain of 5,000 calls that all launch": lambda: chain(5000, LAUNCH, LAUNCH),
    "5,000 launchers with one caller": lambda: (
        numbered(5000, f"void g@() {{ {LAUNCH} }}") + function(numbered(5000, "g@();"))
    ),
    "2 MB of random bytes": lambda: noise([chr(byte) for byte in range(256)]),
    "2 MB of random characters": lambda: noise([chr(byte) for byte in range(32, 127)] + ["\n"]),
    "2 million random tokens": lambda: noise([f"{word} " for word in ["cudaFree", "if", "else", *"p(){}<>;,="]]),
    "14 MB of semicolons": lambda: function(CALL + ";" * 14_000_000),
}

ALLOCATION = "float* a@; CHECK(cudaMalloc(&a@, 4));"
GROWING: dict[str, list[str]] = {
    "Discarded calls": [CALL],
    "Checked calls": ["CHECK(cudaMemset(p, 0, @));"],
    "Tested statuses": [STATUS + TEST],
    "Launches": ["k<<<1, 1>>>(p); if (n > @) CHECK(cudaGetLastError());"],
    "Leaks": [ALLOCATION],
    "Allocations, then uses, then releases": [ALLOCATION, "CHECK(cudaMemset(a@, 0, 4));", "CHECK(cudaFree(a@));"],
    "Managed memory": ["float* a@; cudaMallocManaged(&a@, 4); k<<<1, 1>>>(a@); a@[0] = 1;", "cudaFree(a@);"],
}


def umbrella(count: int) -> dict[str, str]:
    files = {"all.h": numbered(count, '#include "part@.h"')}
    for number in range(count):
        files[f"part{number}.h"] = f'#include "check.h"\ninline int part{number}() {{ return {number}; }}\n'
        files[f"user{number}.cu"] = user(number, "all.h")
    return files


def include_chain(count: int) -> dict[str, str]:
    files = {}
    for number in range(count):
        below = f"part{number - 1}.h" if number else "check.h"
        files[f"part{number}.h"] = f'#include "{below}"\ninline int part{number}() {{ return {number}; }}\n'
        files[f"user{number}.cu"] = user(number, f"part{number}.h")
    return files


def user(number: int, header: str) -> str:
    body = f"CHECK(cudaSetDevice(part{number}())); cudaMemset(p, 0, 1); {LAUNCH} {CALL}"
    return f'#include "{header}"\nvoid user{number}(void* p) {{ {body} }}\n'


def verdict(lint: list[str], folder: Path) -> str:
    report = json.loads(subprocess.run(lint, cwd=folder, capture_output=True, check=False).stdout)
    if report["failures"]:
        return str(report["failures"][0]["message"])
    summary = report["summary"]
    return f"analysed, with {summary['findings']} findings and {summary['sites_not_analysed']} calls not parsed"


def write(folder: Path, text: str) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "a.cu").write_text(text, encoding="latin-1")


def includes(runner: Runner, lint: list[str], scratch: Path) -> None:
    for title, make in {"An umbrella header": umbrella, "A chain of includes": include_chain}.items():
        for count in (2000, 6000):
            (scratch / title / str(count)).mkdir(parents=True)
            for name, text in {"check.h": CHECK, **make(count)}.items():
                (scratch / title / str(count) / name).write_text(text)
        costs = runner.compare(
            title, scratch / title, {count: ["env", "-C", count, *lint] for count in ("2000", "6000")}
        )
        print_ratio(costs, "6000", "2000")


def hostile(runner: Runner, lint: list[str], scratch: Path) -> None:
    print("| Input | Wall s | Peak MB | Result |\n|---|--:|--:|---|")
    for title, make in HOSTILE.items():
        write(scratch / "hostile", make())
        cost = runner.run(lint, scratch / "hostile")
        result = verdict(lint, scratch / "hostile")
        print(f"| {title} | {cost.wall_seconds:.2f} | {cost.peak_megabytes:.0f} | {result} |")


def functions(runner: Runner, lint: list[str], scratch: Path) -> None:
    for title, lines in GROWING.items():
        for count in (1000, 10_000):
            write(scratch / str(count), CHECK + function(numbered(count, *lines)))
        # Each runs in its own folder, so that the other is no part of its project.
        costs = runner.compare(title, scratch, {count: ["env", "-C", count, *lint] for count in ("1000", "10000")})
        print_ratio(costs, "10000", "1000")
        print(f"- 10000: {verdict(lint, scratch / '10000')}")


PARTS = {"hostile": hostile, "functions": functions, "includes": includes}


def stress(cudacheck: str, tree: Path | None, parts: list[str], scratch: Path) -> None:
    runner = Runner(runs=5, timeout=60, data_limit_megabytes=2048)
    lint = [find(cudacheck), "lint", "--format", "json"]
    for part in parts:
        PARTS[part](runner, lint, scratch)
    if tree:
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as ten:
            for copy in [Path(one, "0"), *(Path(ten, str(number)) for number in range(10))]:
                shutil.copytree(tree, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
            costs = runner.compare(f"Copies of {tree.name}", scratch, {"one": [*lint, one], "ten": [*lint, ten]})
            print_ratio(costs, "ten", "one")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", metavar="TREE", type=Path, nargs="?", help="also compare ten copies of it with one")
    parser.add_argument("--cudacheck", default="target/release/cudacheck", metavar="BIN")
    parser.add_argument("--only", action="append", choices=list(PARTS), help="run only this part")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return exit_code(
            lambda: stress(arguments.cudacheck, arguments.tree, arguments.only or list(PARTS), Path(scratch))
        )


if __name__ == "__main__":
    sys.exit(main())
