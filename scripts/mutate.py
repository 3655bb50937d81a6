#!/usr/bin/env python3
"""Plant faults in real code, and count how many of them each cudacheck binary finds.

A mutant deletes the only release of a variable, repeats a release, or deletes the wait that the next statement needs.
It is caught if it gets a finding of a fitting rule that the original lacks. Mutants are chosen by their text alone,
and are linted from standard input, so nothing in the trees is written.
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

SUFFIXES = {".cu", ".cuh", ".cpp", ".cc", ".c", ".h", ".hpp"}
RULES = {
    "delete a free": {"missing-free", "member-not-freed"},
    "repeat a free": {"double-free"},
    "delete a wait": {"copy-in-flight", "pageable-copy-in-flight", "elapsed-before-sync"},
}
MEMORY_BYTES = 2 << 30
SECONDS = 120

# A statement on a line of its own, with or without a check around it.
STATEMENT = r"^[ \t]*(?:\w+\(\s*)?(?:{})\(\s*(\w*)\s*\)(?:\s*\))?;[ \t]*\n"
RELEASE = re.compile(STATEMENT.format("cudaFree|cudaFreeHost|cudaStreamDestroy|cudaEventDestroy"), re.MULTILINE)
WAIT = re.compile(STATEMENT.format("cuda(?:Stream|Device|Event)Synchronize"), re.MULTILINE)
DOWNLOAD = re.compile(r"cudaMemcpyAsync\(\s*&?(\w+)(?:\.data\(\))?\s*,[^;]*DeviceToHost[^;]*;\s*\Z")
COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


@dataclass(frozen=True)
class Mutant:
    kind: str
    tree: Path
    path: Path
    start: int
    end: int

    def texts(self) -> tuple[str, str]:
        """The file before and after."""
        text = read(self.tree / self.path)
        copies = 2 if self.kind == "repeat a free" else 0
        return text, text[: self.start] + text[self.start : self.end] * copies + text[self.end :]

    def place(self) -> str:
        line = self.texts()[0].count("\n", 0, self.start) + 1
        return f"{self.tree / self.path}:{line}"


def read(path: Path) -> str:
    return path.read_text(errors="replace")


def stands_alone(code: str, at: int) -> bool:
    """Whether a statement is not the whole body of an `if` or a loop."""
    return code[:at].rstrip().endswith((";", "{", "}"))


def is_only_release(code: str, name: str) -> bool:
    """Whether the file makes `name` once and releases it once."""
    made = re.findall(rf"cuda\w*(?:Malloc|Alloc|Create)\w*\([^;,]*&\s*{name}\b", code)
    released = re.findall(rf"(?i:free|destroy|release|delete)\w*\([^;]*\b{name}\b", code)
    return len(made) == len(released) == 1


def is_needed_wait(code: str, wait: re.Match[str]) -> bool:
    """Whether the next statement reads an event's time, or what the statement before has downloaded."""
    before, following = code[max(0, wait.start() - 400) : wait.start()], code[wait.end() :].split(";", 1)[0]
    if "cudaEventElapsedTime" in following:
        return re.search(r"cudaEventRecord[^;]*;\s*\Z", before) is not None
    download = DOWNLOAD.search(before)
    return download is not None and "cuda" not in following and re.search(rf"\b{download[1]}\b", following) is not None


def mutants_of(tree: Path) -> Iterator[Mutant]:
    for path in sorted(path for path in tree.rglob("*") if path.suffix in SUFFIXES and path.is_file()):
        text = read(path)
        if "cuda" not in text:
            continue
        code = COMMENT.sub(lambda comment: re.sub(r"[^\n]", " ", comment[0]), text)
        relative = path.relative_to(tree)
        for release in RELEASE.finditer(code):
            if release[1].isidentifier() and stands_alone(code, release.start()):
                yield Mutant("repeat a free", tree, relative, *release.span())
                if is_only_release(code, release[1]):
                    yield Mutant("delete a free", tree, relative, *release.span())
        for wait in WAIT.finditer(code):
            if stands_alone(code, wait.start()) and is_needed_wait(code, wait):
                yield Mutant("delete a wait", tree, relative, *wait.span())


def draw(trees: Sequence[Path], count: int, seed: int) -> list[Mutant]:
    """Takes from each tree and each kind in turn, and at most one of a kind from a file."""
    generator = random.Random(seed)
    groups: list[list[Mutant]] = []
    for tree in trees:
        mutants = list(mutants_of(tree))
        generator.shuffle(mutants)
        groups.extend(list({it.path: it for it in mutants if it.kind == kind}.values()) for kind in RULES)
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
    return sum(finding["rule"] in RULES[mutant.kind] for finding in json.loads(done.stdout)["findings"])


def is_caught(binary: Path, mutant: Mutant) -> bool:
    before, after = (count_findings(binary, mutant, text) for text in mutant.texts())
    return after > before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trees", type=Path, nargs="+", metavar="TREE")
    parser.add_argument("--binary", type=Path, action="append", required=True, help="a binary to score; repeatable")
    parser.add_argument("--count", type=int, default=200, help="how many mutants to draw")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--list", action="store_true", help="name each mutant that is missed")
    options = parser.parse_args()

    mutants = draw(options.trees, options.count, options.seed)
    if not mutants:
        raise SystemExit("the trees have nothing to mutate")
    totals = Counter(mutant.kind for mutant in mutants)
    for binary in options.binary:
        missed = [mutant for mutant in mutants if not is_caught(binary, mutant)]
        print(f"{binary}: {len(mutants) - len(missed)} of {len(mutants)}")
        for kind, total in totals.items():
            of_kind = [mutant for mutant in missed if mutant.kind == kind]
            print(f"  {kind}: {total - len(of_kind)} of {total}")
            for mutant in of_kind if options.list else []:
                print(f"    missed {mutant.place()}")


if __name__ == "__main__":
    main()
