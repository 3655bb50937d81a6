#!/usr/bin/env python3
"""Measures cudacheck on a tree's Cython: how many functions it analyses, and how many stripped checks it reports.

The calls are found by their spelling, independently of cudacheck. Nothing is written in the tree.
"""

import argparse
import json
import random
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PREFIXES = "cu|cuda|nvrtc|nvJitLink|nvml|nccl|cublas|cufft|curand|cusolver|cusparse|cutensor|cudnn"
# These return no status.
OTHERS = r"\w*(?:GetError(?:Name|String)|ErrorString|GetStatus(?:Name|String)|_t)\("
CALL = re.compile(rf"(?<!\w)(?!{OTHERS})((?:{PREFIXES})[A-Z]\w*)\(")
HEAD = re.compile(r"( *)(?:def|cdef|cpdef) (?!class|extern)[^=(]*?(\w+)\(")
COMMENT_OR_STRING = re.compile(r"#.*|(?s:\"\"\".*?\"\"\"|'''.*?''')|\"(?:\\.|[^\"\n])*\"|'(?:\\.|[^'\n])*'")
CHECK = re.compile(r"^ *(?:\w+\.)?(check_status|check_result|HANDLE_RETURN)\(", re.MULTILINE)


@dataclass
class Function:
    path: Path
    name: str
    first: int
    last: int
    calls: list[tuple[int, str]]


def code_of(path: Path) -> str:
    """Its text with blanks for comments and strings."""
    return COMMENT_OR_STRING.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), path.read_text())


def functions_calling_cuda(path: Path) -> Iterator[Function]:
    lines = code_of(path).split("\n")
    for start, line in enumerate(lines):
        head = HEAD.match(line)
        if head is None:
            continue
        end, calls = start + 1, []
        while end < len(lines) and not re.match(rf" {{0,{len(head[1])}}}[^\s)]", lines[end]):
            calls += [(end + 1, name) for name in CALL.findall(lines[end])]
            end += 1
        if calls:
            yield Function(path, head[2], start + 1, end, calls)


def run(binary: str, tree: Path, arguments: list[str], text: str | None = None) -> str:
    return subprocess.run(
        [binary, *arguments], cwd=tree, input=text, capture_output=True, text=True, check=False
    ).stdout


def measure_coverage(binary: str, tree: Path, functions: list[Function]) -> None:
    """A function is analysed if its graph has a status for each of its calls."""
    paths = {function.path for function in functions}
    dumps = {path: run(binary, tree, ["dump", str(path)]) for path in paths}
    analysed = 0
    for function in functions:
        dump = dumps[function.path]
        missing = [
            f"{line} {name}" for line, name in function.calls if not re.search(rf"line {line} +%\d+ = \S*\(", dump)
        ]
        analysed += not missing
        if missing:
            print(f"not analysed: {function.path.relative_to(tree)}: {', '.join(missing)}")
    print(f"{analysed} of {len(functions)} functions that call CUDA are analysed")


def stripped_checks(function: Function) -> Iterator[tuple[int, str]]:
    """The line of each check, and the file without it: `check(status)` becomes `pass`, and `check(call())` the call."""
    code, text = code_of(function.path), function.path.read_text()
    for check in CHECK.finditer(code):
        line = code.count("\n", 0, check.end()) + 1
        if function.first <= line <= function.last:
            variable = re.compile(r"\w+\)").match(code, check.end())
            start = check.end() - len(check[0].lstrip())
            yield line, text[:start] + ("pass" + text[variable.end() :] if variable else text[check.end() - 1 :])


def measure_recall(binary: str, tree: Path, functions: list[Function], count: int, seed: int) -> None:
    def findings(function: Function, text: str) -> int:
        arguments = ["lint", "--format", "json", "--stdin-filename", str(function.path), "-"]
        found = json.loads(run(binary, tree, arguments, text))["findings"]
        return sum(function.first <= finding["line"] <= function.last for finding in found)

    checks = [(function, *check) for function in functions for check in stripped_checks(function)]
    drawn = random.Random(seed).sample(checks, min(count, len(checks)))
    reported = 0
    for function, line, text in drawn:
        if findings(function, text) > findings(function, function.path.read_text()):
            reported += 1
        else:
            print(f"not reported: {function.path.relative_to(tree)}:{line}")
    print(f"{reported} of {len(drawn)} stripped checks are reported, drawn from {len(checks)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--checks", type=int, default=50, help="how many checks to strip, one at a time")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    binary, tree = str(options.binary.resolve()), options.tree.resolve()
    paths = sorted(path for path in tree.rglob("*") if path.suffix in (".pyx", ".pxd", ".pxi"))
    functions = [function for path in paths for function in functions_calling_cuda(path)]
    measure_coverage(binary, tree, functions)
    measure_recall(binary, tree, functions, options.checks, options.seed)


if __name__ == "__main__":
    main()
