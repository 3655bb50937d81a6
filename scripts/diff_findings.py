#!/usr/bin/env python3
"""Show how the findings of two cudacheck binaries differ. Exits 1 if they do, and 2 if a run fails.

Each tree is linted from its own folder, and nothing in it is written. A finding is known by its path, line, column
and rule. It has changed when its message has, or whether it has a fix, or whether that fix is safe.
"""

import argparse
import json
import os
import random
import resource
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

CONTEXT_LINES = 6
LINE_CHARACTERS = 160
KINDS = ("appear", "disappear", "change")


class RunError(Exception):
    """A binary or a tree is missing, or a run gave no report."""


@dataclass(frozen=True, order=True)
class Place:
    path: str
    line: int
    column: int

    @staticmethod
    def of(entry: dict[str, Any]) -> "Place":
        return Place(entry["path"], entry["line"], entry["column"])

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


@dataclass(frozen=True, order=True)
class Finding:
    place: Place
    rule: str
    message: str
    fix: str

    @staticmethod
    def of(entry: dict[str, Any]) -> "Finding":
        fix = "no fix" if entry["fix"] is None else "safe fix" if entry["fix"]["safe"] else "unsafe fix"
        return Finding(Place.of(entry), entry["rule"], entry["message"], fix)


@dataclass(frozen=True)
class Run:
    findings: Counter[Finding]
    # By title: the failures, and the sites that were not analysed.
    gaps: dict[str, Counter[str]]
    cpu_seconds: float


@dataclass(frozen=True)
class Difference:
    tree: Path
    kind: str
    finding: Finding
    # What a changed finding was.
    before: Finding | None = None


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def lint(binary: str, tree: Path, rules: list[str]) -> Run:
    start = children_cpu_seconds()
    command = [binary, "lint", "--format", "json", "."]
    process = subprocess.run(command, cwd=tree, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    cpu_seconds = children_cpu_seconds() - start
    try:
        # Exit code 2 still comes with a whole report when only some files failed.
        report = json.loads(process.stdout)
    except ValueError:
        errors = process.stderr.decode(errors="replace")
        raise RunError(f"{binary} exited with {process.returncode} and no report in {tree}\n{errors}") from None
    findings = (Finding.of(entry) for entry in report["findings"] if not rules or entry["rule"] in rules)
    gaps = {
        "failures": Counter(f"{it['path']}:{it['line'] or 1}: {it['message']}" for it in report["failures"]),
        "not analysed": Counter(f"{Place.of(it)}: {it['reason']}" for it in report["not_analysed"]),
    }
    return Run(Counter(findings), gaps, cpu_seconds)


def differences(tree: Path, old: Counter[Finding], new: Counter[Finding]) -> Iterator[Difference]:
    sides: defaultdict[tuple[Place, str], tuple[list[Finding], list[Finding]]] = defaultdict(lambda: ([], []))
    for side, unmatched in enumerate((old - new, new - old)):
        for finding in unmatched.elements():
            sides[finding.place, finding.rule][side].append(finding)
    for _, (olds, news) in sorted(sides.items()):
        for before, after in zip_longest(olds, news):
            if after:
                yield Difference(tree, "change" if before else "appear", after, before)
            elif before:
                yield Difference(tree, "disappear", before)


def show(line: str) -> None:
    """Spells out control characters, which a tree's paths and code may hold."""
    print("".join(each if each.isprintable() else ascii(each)[1:-1] for each in line.expandtabs(4)))


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int) -> None:
    cells = [[str(cell) for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            cell.ljust(widths[at]) if at < text_columns else cell.rjust(widths[at]) for at, cell in enumerate(row)
        )
        show("  ".join(padded))
    print()


def count_change(old: Counter[str], new: Counter[str]) -> str:
    return f"{new.total()} (+{(new - old).total()} -{(old - new).total()})"


def print_totals(runs: dict[Path, tuple[Run, Run]]) -> None:
    def row(name: str, pairs: list[tuple[Run, Run]]) -> list[object]:
        sides = [[pair[side] for pair in pairs] for side in (0, 1)]
        gaps = (
            count_change(*(sum((run.gaps[title] for run in side), Counter[str]()) for side in sides))
            for title in pairs[0][0].gaps
        )
        findings = (sum(run.findings.total() for run in side) for side in sides)
        return [name, *findings, *gaps, *(f"{sum(run.cpu_seconds for run in side):.2f}" for side in sides)]

    rows = [row(tree.name, [pair]) for tree, pair in runs.items()]
    if len(runs) > 1:
        rows.append(row("all", list(runs.values())))
    print_table(("tree", "old", "new", "failures", "not analysed", "old CPU s", "new CPU s"), rows, text_columns=1)


def print_counts(found: list[Difference]) -> None:
    def rows(name: str, some: list[Difference]) -> list[list[object]]:
        counts = Counter((each.finding.rule, each.kind) for each in some)
        rules = sorted({rule for rule, _ in counts})
        return [[name, rule, *(counts[rule, kind] for kind in KINDS)] for rule in rules]

    trees = dict.fromkeys(each.tree for each in found)
    table = [row for tree in trees for row in rows(tree.name, [each for each in found if each.tree == tree])]
    print_table(("tree", "rule", *KINDS), table + (rows("all", found) if len(trees) > 1 else []), text_columns=2)


def print_difference(difference: Difference) -> None:
    finding, before = difference.finding, difference.before
    sign = {"appear": "+", "disappear": "-", "change": "~"}[difference.kind]
    show(f"{sign} {difference.tree}/{finding.place}: [{finding.rule}] {finding.message} ({finding.fix})")
    if before:
        show(f"    was: {before.message} ({before.fix})")


def print_gap_changes(tree: Path, old: Run, new: Run) -> None:
    for title in old.gaps:
        for sign, gaps in (("+", new.gaps[title] - old.gaps[title]), ("-", old.gaps[title] - new.gaps[title])):
            for gap in sorted(gaps.elements()):
                show(f"{sign} {tree}/{gap} [{title}]")


def print_source(tree: Path, place: Place) -> None:
    # Not `splitlines`, which also breaks at a form feed and so would shift the numbers.
    lines = (tree / place.path).read_bytes().decode(errors="replace").split("\n")
    first = max(1, place.line - CONTEXT_LINES)
    for number, line in enumerate(lines[first - 1 : place.line + CONTEXT_LINES], first):
        show(f"  {'>' if number == place.line else ' '}{number:>6} | {line.rstrip()[:LINE_CHARACTERS]}")


def print_sample(found: list[Difference], kind: str, size: int, seed: int) -> None:
    population = [each for each in found if each.kind == kind]
    sample = random.Random(seed).sample(population, min(size, len(population)))
    print(f"\n== {len(sample)} of the {len(population)} that {kind}, seed {seed}")
    for difference in sample:
        print()
        print_difference(difference)
        print_source(difference.tree, difference.finding.place)


def find(program: str) -> str:
    if path := shutil.which(program) or shutil.which(os.path.abspath(program)):
        return os.path.abspath(path)
    raise RunError(f"cannot find {program}")


def refuse_unknown_rules(rules: list[str], binaries: Iterable[str]) -> None:
    """A misspelt rule would otherwise read as no difference."""
    listings = (subprocess.run([each, "rules"], capture_output=True, text=True, check=False) for each in binaries)
    known = {line.partition(" ")[0] for listing in listings for line in listing.stdout.splitlines()}
    if unknown := sorted(set(rules) - known):
        raise RunError(f"neither binary has the rule {', '.join(unknown)}")


def compare(arguments: argparse.Namespace) -> bool:
    """Returns whether anything differs."""
    old_binary, new_binary = find(arguments.old), find(arguments.new)
    refuse_unknown_rules(arguments.rule, (old_binary, new_binary))
    trees: list[Path] = [tree.resolve() for tree in arguments.trees]
    for tree in trees:
        if not tree.is_dir():
            raise RunError(f"{tree} is not a directory")
    runs = {tree: (lint(old_binary, tree, arguments.rule), lint(new_binary, tree, arguments.rule)) for tree in trees}
    found = [each for tree, (old, new) in runs.items() for each in differences(tree, old.findings, new.findings)]

    print_totals(runs)
    if found:
        print_counts(found)
    else:
        print("No finding differs.")
    if arguments.list:
        for difference in found:
            print_difference(difference)
        for tree, (old, new) in runs.items():
            print_gap_changes(tree, old, new)
    if arguments.sample:
        for kind in ("appear", "disappear"):
            print_sample(found, kind, arguments.sample, arguments.seed)
    return bool(found) or any(old.gaps != new.gaps for old, new in runs.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", metavar="OLD_BINARY")
    parser.add_argument("new", metavar="NEW_BINARY")
    parser.add_argument("trees", metavar="TREE", type=Path, nargs="+")
    parser.add_argument("--list", action="store_true", help="print each difference")
    parser.add_argument("--rule", action="append", default=[], help="compare only this rule's findings; repeatable")
    parser.add_argument(
        "--sample", type=int, default=0, metavar="N", help="print N that appear and N that disappear, with their source"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="for --sample (0)")
    arguments = parser.parse_args()
    if arguments.sample < 0:
        parser.error("--sample must not be negative")
    try:
        return int(compare(arguments))
    except BrokenPipeError:
        # Keeps Python from failing again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except (RunError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
