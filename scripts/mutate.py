#!/usr/bin/env python3
"""Plant faults in real code, and count how many of them each cudacheck binary finds.

A mutant makes one small change, such as deleting the only release of a variable. It is caught if it gets a finding of
a fitting rule that the original lacks. Mutants are chosen by their text alone, and are linted from standard input, so
nothing in the trees is written.
"""

import argparse
import json
import random
import re
import resource
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from mutations import KINDS, Kind

SUFFIXES = {".cu", ".cuh", ".cpp", ".cc", ".c", ".h", ".hpp"}
MEMORY_BYTES = 2 << 30
SECONDS = 120
COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


@dataclass(frozen=True)
class Mutant:
    kind: Kind
    tree: Path
    path: Path
    start: int
    end: int
    replacement: str

    def texts(self) -> tuple[str, str]:
        """The file before and after."""
        text = read(self.tree / self.path)
        return text, text[: self.start] + self.replacement + text[self.end :]

    def place(self) -> str:
        line = self.texts()[0].count("\n", 0, self.start) + 1
        return f"{self.tree / self.path}:{line}"


def read(path: Path) -> str:
    return path.read_text(errors="replace")


def mutants_of(tree: Path, kinds: Sequence[Kind]) -> Iterator[Mutant]:
    for path in sorted(path for path in tree.rglob("*") if path.suffix in SUFFIXES and path.is_file()):
        text = read(path)
        if "cuda" not in text.lower():
            continue
        code = COMMENT.sub(lambda comment: re.sub(r"[^\n]", " ", comment[0]), text)
        for kind in kinds:
            yield from (Mutant(kind, tree, path.relative_to(tree), *change) for change in kind.changes(code))


def draw(trees: Sequence[Path], kinds: Sequence[Kind], count: int, seed: int) -> list[Mutant]:
    """Takes from each tree and each kind in turn, and at most one of a kind from a file."""
    generator = random.Random(seed)
    groups: list[list[Mutant]] = []
    for tree in trees:
        mutants = list(mutants_of(tree, kinds))
        generator.shuffle(mutants)
        groups.extend(list({it.path: it for it in mutants if it.kind == kind}.values()) for kind in kinds)
    return [mutant for turn in zip_longest(*groups) for mutant in turn if mutant][:count]


def count_findings(binary: Path, mutant: Mutant, text: str) -> int:
    done = subprocess.run(
        [binary.resolve(), "lint", "--format", "json", "--stdin-filename", mutant.path, "-"],
        cwd=mutant.tree,
        input=text.encode(),
        capture_output=True,
        timeout=SECONDS,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES)),
    )
    if not done.stdout:
        raise SystemExit(f"{binary} gave no report for {mutant.place()}: {done.stderr.decode(errors='replace')}")
    return sum(finding["rule"] in mutant.kind.rules for finding in json.loads(done.stdout)["findings"])


def is_caught(binary: Path, mutant: Mutant) -> bool:
    before, after = (count_findings(binary, mutant, text) for text in mutant.texts())
    return after > before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trees", type=Path, nargs="+", metavar="TREE")
    parser.add_argument("--binary", type=Path, action="append", required=True, help="a binary to score; repeatable")
    parser.add_argument("--of", choices=KINDS, default="lifetimes", help="which kinds of fault to plant")
    parser.add_argument("--count", type=int, default=200, help="how many mutants to draw")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--list", action="store_true", help="name each mutant that is missed")
    options = parser.parse_args()

    mutants = draw(options.trees, KINDS[options.of], options.count, options.seed)
    if not mutants:
        raise SystemExit("the trees have nothing to mutate")
    totals = Counter(mutant.kind for mutant in mutants)
    for binary in options.binary:
        missed = [mutant for mutant in mutants if not is_caught(binary, mutant)]
        print(f"{binary}: {len(mutants) - len(missed)} of {len(mutants)}")
        for kind, total in totals.items():
            of_kind = [mutant for mutant in missed if mutant.kind == kind]
            print(f"  {kind.name}: {total - len(of_kind)} of {total}")
            for mutant in of_kind if options.list else []:
                print(f"    missed {mutant.place()}")


if __name__ == "__main__":
    main()
