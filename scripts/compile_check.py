#!/usr/bin/env python3
"""Check that `cudacheck lint --fix` breaks no build. The tree is copied, never edited.

A seeded sample of the translation units that the fixes changed, directly or through a header, is built before and
after with COMMAND, a shell command that runs in the root of each copy. In it, {file} is the unit and {dir} its
directory, both relative to the root; {root} is the root; {out} is a scratch path for the output. For example:

  compile_check.py TREE --command 'nvcc -I{dir} -Iinclude -c {file} -o {out}'
  compile_check.py TREE --command 'nvcc {dir}/*.cu -o {out}' --unsafe-fixes

Exits 1 if a unit built before and fails after, and 2 if no unit could be compared.
"""

import argparse
import filecmp
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

UNIT_SUFFIXES = {".cu", ".c", ".cc", ".cpp", ".cxx", ".hip"}
SOURCE_SUFFIXES = UNIT_SUFFIXES | {".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl", ".inc", ".ipp", ".tpp", ".hu"}
INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\r\n]+)[">]', re.MULTILINE)
PLACEHOLDER = re.compile(r"\{(file|dir|root|out)\}")
SHOWN_LOG_LINES = 20


class CheckError(Exception):
    """The check could not be carried out."""


@dataclass(frozen=True)
class Comparison:
    unit: Path
    # The build's output where it failed. A unit that fails before is not built after.
    failure_before: str | None
    failure_after: str | None


def sources(root: Path) -> set[Path]:
    paths = (Path(directory, name) for directory, _, names in os.walk(root) for name in names)
    return {path.relative_to(root) for path in paths if path.suffix.lower() in SOURCE_SUFFIXES and path.is_file()}


def copy_tree(tree: Path, copy: Path) -> None:
    """Copy `tree` so that no link in the copy leads out of it, where a fix or a build would write through."""
    shutil.copytree(tree, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    # An empty .git keeps the copy a root of its own, with its ignore files in force.
    (copy / ".git").mkdir()
    for link in [path for path in copy.rglob("*") if path.is_symlink()]:
        destination = Path(os.path.realpath(tree / link.relative_to(copy)))
        link.unlink()
        if destination.is_relative_to(tree):
            link.symlink_to(copy / destination.relative_to(tree))
        elif destination.is_file():
            shutil.copy2(destination, link)
        elif destination.is_dir() and not tree.is_relative_to(destination):
            shutil.copytree(destination, link, ignore_dangling_symlinks=True)


def apply_fixes(binary: str, root: Path, unsafe: bool) -> None:
    command = [binary, "lint", "--fix", "--exit-zero", "--format", "concise", *(["--unsafe-fixes"] if unsafe else [])]
    result = subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode == 2:
        # Some file could not be analysed or written. The others were fixed, and are worth checking.
        print(f"warning: cudacheck exited with 2\n{result.stderr}", file=sys.stderr)
    elif result.returncode != 0:
        raise CheckError(f"{shlex.join(command)} exited with {result.returncode}\n{result.stderr}")


def includers(root: Path, files: set[Path]) -> dict[Path, set[Path]]:
    """Map each file to those that include it: beside the includer, else the nearest with that path suffix."""
    by_name = defaultdict(list)
    for file in sorted(files):
        by_name[file.name].append(file)
    result = defaultdict(set)
    for file in files:
        for spelling in map(os.fsdecode, INCLUDE.findall((root / file).read_bytes())):
            beside = Path(os.path.normpath(file.parent / spelling))
            suffix = tuple(part for part in Path(spelling).parts if part != "..")
            matches = [path for path in by_name[beside.name] if path.parts[-len(suffix) :] == suffix]
            if beside in files:
                result[beside].add(file)
            elif matches:
                nearness = {path: len(Path(os.path.commonpath([path, file])).parts) for path in matches}
                result[max(nearness, key=nearness.__getitem__)].add(file)
    return result


def affected_units(root: Path, files: set[Path], changed: set[Path]) -> list[Path]:
    included_by = includers(root, files)
    affected, pending = set(changed), list(changed)
    while pending:
        new = included_by[pending.pop()] - affected
        affected |= new
        pending += new
    return sorted(path for path in affected if path.suffix.lower() in UNIT_SUFFIXES)


def build(template: str, root: Path, unit: Path, timeout: int) -> str | None:
    """Return the build's output if it fails."""
    with tempfile.TemporaryDirectory() as scratch:
        values = {"file": f"./{unit}", "dir": f"./{unit.parent}", "root": str(root), "out": f"{scratch}/out"}
        script = PLACEHOLDER.sub(lambda match: shlex.quote(values[match[1]]), template)
        # Unlike Python's own timeout, this one also ends the compiler's children.
        command = ["timeout", "--verbose", "--kill-after=5", str(timeout), "bash", "-c", script]
        result = subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if result.returncode == 0:
        return None
    lines = (result.stdout + result.stderr).decode(errors="replace").splitlines()
    errors = [line for line in lines if "error" in line.lower() or "undefined" in line]
    return "\n".join(f"    {line}" for line in [f"$ {script}", *(errors or lines)[:SHOWN_LOG_LINES]])


def compare_sample(arguments: argparse.Namespace, before: Path, after: Path, units: list[Path]) -> list[Comparison]:
    def compare(unit: Path) -> Comparison:
        if failure := build(arguments.command, before, unit, arguments.timeout):
            return Comparison(unit, failure, None)
        return Comparison(unit, None, build(arguments.command, after, unit, arguments.timeout))

    remaining = random.Random(arguments.seed).sample(units, len(units))
    comparisons: list[Comparison] = []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        # A unit that never built proves nothing, so another takes its place.
        while remaining and (wanted := arguments.sample - sum(not each.failure_before for each in comparisons)):
            batch, remaining = remaining[:wanted], remaining[wanted:]
            for comparison in pool.map(compare, batch):
                comparisons.append(comparison)
                if comparison.failure_after:
                    print(f"REGRESSION {comparison.unit}\n{comparison.failure_after}", flush=True)
                elif comparison.failure_before and arguments.verbose:
                    print(f"never built {comparison.unit}\n{comparison.failure_before}", flush=True)
    return comparisons


def check(arguments: argparse.Namespace, scratch: Path) -> int:
    tree = arguments.tree.resolve()
    binary = shutil.which(arguments.cudacheck)
    if not tree.is_dir():
        raise CheckError(f"{arguments.tree} is not a directory")
    if not binary:
        raise CheckError(f"cannot find {arguments.cudacheck}; name it with --cudacheck")
    before, after = scratch / "before", scratch / "after"
    copy_tree(tree, before)
    copy_tree(tree, after)
    apply_fixes(os.path.abspath(binary), after, arguments.unsafe_fixes)

    files = sources(before)
    changed = {file for file in files if not filecmp.cmp(before / file, after / file, shallow=False)}
    units = [unit for unit in affected_units(before, files, changed) if re.search(arguments.only, unit.as_posix())]
    print(f"files changed: {len(changed)}, created: {len(sources(after) - files)}")
    print(f"units affected: {len(units)}, only through a header: {len(set(units) - changed)}", flush=True)

    comparisons = compare_sample(arguments, before, after, units)
    built = [each for each in comparisons if not each.failure_before]
    regressions = sum(bool(each.failure_after) for each in built)
    print(f"units tried: {len(comparisons)}, failed already before: {len(comparisons) - len(built)}")
    print(f"built before: {len(built)}, only through a header: {sum(each.unit not in changed for each in built)}")
    print(f"built after: {len(built) - regressions}, regressions: {regressions}")
    if not built:
        raise CheckError("no affected unit built before the fixes, so nothing was compared; --verbose shows why")
    return 1 if regressions else 0


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--command", required=True, help="builds one unit")
    parser.add_argument("--cudacheck", default="target/release/cudacheck", metavar="BIN")
    parser.add_argument("--unsafe-fixes", action="store_true")
    parser.add_argument("--only", default="", type=re.compile, metavar="REGEX", help="try only the units that match")
    parser.add_argument("--sample", type=positive, default=50, metavar="N", help="units to compare (50)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", "-j", type=positive, default=os.cpu_count(), metavar="N")
    parser.add_argument("--timeout", type=positive, default=300, metavar="SECONDS", help="for one build (300)")
    parser.add_argument("--verbose", action="store_true", help="show why a unit failed before the fixes")
    arguments = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return check(arguments, Path(scratch))
    except (CheckError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
