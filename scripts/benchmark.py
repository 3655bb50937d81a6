#!/usr/bin/env python3
"""Compare cudacheck's speed with ast-grep's, and with ripgrep's as the floor. Needs Linux and GNU time.

Each run gives CPU time, wall time and peak memory together. The tables hold medians, after one run that warms the
file cache; the tools take turns, so that a drift in the machine's speed affects them alike.
"""

import argparse
import json
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FLOOR_PATTERN = r"\bcuda[A-Z]\w+\s*\("
TIMED_OUT = 124


class BenchmarkError(Exception):
    """A tool is missing, or one of its runs failed."""


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


@dataclass(frozen=True)
class Runner:
    runs: int
    timeout: int
    data_limit_megabytes: int

    def run(self, command: list[str], tree: Path) -> Cost:
        limit = self.data_limit_megabytes << 20
        with tempfile.NamedTemporaryFile() as peak, tempfile.TemporaryFile() as errors:
            # A child forked from Python would report Python's memory as its own peak, so GNU time forks it.
            wrapper = [find("time"), "--quiet", "--format=%M", f"--output={peak.name}", "timeout", str(self.timeout)]
            # Output goes to a real file, since a search tool may stop early when it sees /dev/null.
            with tempfile.TemporaryFile() as output:
                start = time.perf_counter()
                process = subprocess.Popen(
                    wrapper + command,
                    cwd=tree,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=errors,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)),  # noqa: PLW1509
                )
                _, status, usage = os.wait4(process.pid, 0)
                wall_seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            # All three tools use 1 for an ordinary result.
            errors.seek(0)
            # cudacheck also exits 2 after a whole run in which some file was unreadable.
            is_complete = process.returncode == 2 and b"\nChecked " in errors.read()
            if process.returncode not in (0, 1) and not is_complete:
                errors.seek(0)
                how = "timed out" if process.returncode == TIMED_OUT else f"exited with {process.returncode}"
                raise BenchmarkError(f"{shlex.join(command)} {how} in {tree}\n{errors.read().decode(errors='replace')}")
            return Cost(usage.ru_utime + usage.ru_stime, wall_seconds, int(peak.read()) * 1024 / 1e6)

    def compare(self, title: str, tree: Path, commands: dict[str, list[str]]) -> dict[str, Cost]:
        rounds = [{name: self.run(each, tree) for name, each in commands.items()} for _ in range(1 + self.runs)][1:]
        print(f"\n### {title}\n\n| Tool | CPU s | Wall s | Peak MB |\n|---|---|---|---|")
        medians = {}
        for name in commands:
            medians[name] = cost = Cost(
                statistics.median(costs[name].cpu_seconds for costs in rounds),
                statistics.median(costs[name].wall_seconds for costs in rounds),
                statistics.median(costs[name].peak_megabytes for costs in rounds),
            )
            print(f"| {name} | {cost.cpu_seconds:.3f} | {cost.wall_seconds:.3f} | {cost.peak_megabytes:.0f} |")
        print()
        return medians


def find(program: str) -> str:
    if path := shutil.which(program):
        return os.path.abspath(path)
    raise BenchmarkError(f"cannot find {program}")


def print_ratio(costs: dict[str, Cost], top: str, bottom: str) -> None:
    cpu = costs[top].cpu_seconds / costs[bottom].cpu_seconds
    wall = costs[top].wall_seconds / costs[bottom].wall_seconds
    print(f"- {top} / {bottom}: {cpu:.2f} in CPU time, {wall:.2f} in wall time", flush=True)


def findings(command: list[str], tree: Path) -> list[dict[str, Any]]:
    report = subprocess.run(command, cwd=tree, capture_output=True, check=False).stdout
    found: list[dict[str, Any]] = json.loads(report)["findings"]
    for finding in found:
        # An index into a table of the whole report, so it depends on the other files.
        (finding["fix"] or {}).pop("generated_macro", None)
    return found


def benchmark(arguments: argparse.Namespace) -> None:
    runner = Runner(arguments.runs, arguments.timeout, arguments.data_limit)
    trees: list[Path] = arguments.trees
    for tree in trees:
        if not tree.is_dir():
            raise BenchmarkError(f"{tree} is not a directory")
    for file in arguments.one_file:
        if not file.is_file() or not any(file.resolve().is_relative_to(tree.resolve()) for tree in trees):
            raise BenchmarkError(f"{file} is not a file in one of the trees")

    lint = [find(arguments.cudacheck), "lint", "--format", "json"]
    commands = {"cudacheck": [*lint, "."], "ripgrep": [find(arguments.ripgrep), "--no-config", FLOOR_PATTERN, "."]}
    if arguments.ast_grep_rule:
        scan = [find(arguments.ast_grep), "scan", "--rule", str(arguments.ast_grep_rule.resolve(strict=True))]
        if arguments.ast_grep_config:
            scan += ["--config", str(arguments.ast_grep_config.resolve(strict=True))]
        commands["ast-grep"] = [*scan, "--json=stream", "."]

    print(f"Medians of {runner.runs} runs on {len(os.sched_getaffinity(0))} cores.")
    for command in commands.values():
        version = subprocess.run([command[0], "--version"], capture_output=True, text=True, check=False).stdout
        print("-", version.partition("\n")[0])

    for tree in map(Path.resolve, trees):
        costs = runner.compare(tree.name, tree, commands)
        if "ast-grep" in costs:
            print_ratio(costs, "ast-grep", "cudacheck")
        print_ratio(costs, "cudacheck", "ripgrep")

        if arguments.threads:
            costs = runner.compare(f"{tree.name}: threads", tree, {j: [*lint, j, "."] for j in ("-j1", "-j2")})
            print_ratio(costs, "-j1", "-j2")

        for file in (file.resolve() for file in arguments.one_file if file.resolve().is_relative_to(tree)):
            name = file.relative_to(tree).as_posix()
            alone = [*lint, "--", name]
            costs = runner.compare(f"{tree.name}: {name}", tree, {"one file": alone, "ripgrep": commands["ripgrep"]})
            print_ratio(costs, "one file", "ripgrep")
            in_full_run = [finding for finding in findings(commands["cudacheck"], tree) if finding["path"] == name]
            if findings(alone, tree) != in_full_run:
                raise BenchmarkError(f"{name} has other findings alone than with its tree")
            print(f"- the same {len(in_full_run)} findings as in the full run")


def exit_code(work: Callable[[], None]) -> int:
    try:
        work()
    except (BenchmarkError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", metavar="TREE", type=Path, nargs="+")
    parser.add_argument("--cudacheck", default="target/release/cudacheck", metavar="BIN")
    parser.add_argument("--ripgrep", default="rg", metavar="BIN")
    parser.add_argument("--ast-grep", default="ast-grep", metavar="BIN")
    parser.add_argument("--ast-grep-rule", type=Path, metavar="FILE", help="without one, ast-grep is left out")
    parser.add_argument(
        "--ast-grep-config", type=Path, metavar="FILE", help="an sgconfig.yml whose languageGlobs make .cuh and .h C++"
    )
    parser.add_argument("--runs", type=int, default=5, metavar="N", help="measured runs of each command (5)")
    parser.add_argument("--timeout", type=int, default=600, metavar="SECONDS", help="for one run (600)")
    parser.add_argument("--data-limit", type=int, default=2048, metavar="MIB", help="for one run (2048)")
    parser.add_argument("--threads", action="store_true", help="also compare -j1 with -j2")
    parser.add_argument(
        "--one-file", type=Path, action="append", default=[], metavar="FILE", help="also against ripgrep of its tree"
    )
    arguments = parser.parse_args()
    if min(arguments.runs, arguments.timeout, arguments.data_limit) < 1:
        parser.error("--runs, --timeout and --data-limit must be at least 1")
    return exit_code(lambda: benchmark(arguments))


if __name__ == "__main__":
    sys.exit(main())
