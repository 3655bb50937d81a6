#!/usr/bin/env python3
"""Derive rules/api/<family>.toml from CUDA and HIP headers. See docs/families.md.

Headers are read as text, not preprocessed, so that every #if arm counts. Names already in a
table are kept, because code still calls what newer headers dropped. Needs Python 3.11.
"""

import argparse
import re
import sys
import textwrap
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

RULES = Path(__file__).resolve().parent.parent / "rules"

CLEANUP_WORDS = {
    "Close",
    "Delete",
    "Deregister",
    "Destroy",
    "Detach",
    "Disconnect",
    "Finalize",
    "Free",
    "Release",
    "Shutdown",
    "Unbind",
    "Unload",
    "Unmap",
    "Unregister",
}
# cudaGraphAddMemFreeNode and cudaGraphMemFreeNodeGetParams only describe a release.
DESCRIBING_WORDS = {"Add", "Get", "Set"}
# The words in [arguments] that tell where a resource's handle is.
HANDLE_WORDS = {"acquire": ("new", "new-pitched", "registered"), "release": ("released", "released-at")}

COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
# `#define cuMemFree cuMemFree_v2`, also through a wrapper: `__CUDA_API_PTDS(cuMemcpy_v2)`.
ALIAS = re.compile(r"^\s*#\s*define\s+(\w+)[ \t]+(?:\w+\()?(\w+)\)?[ \t]*$", re.MULTILINE)
ENUM_BODY = re.compile(r"\benum\b[^{};]*\{([^{}]*)\}")
ENUMERATOR = re.compile(r"\s*(\w+)[^=]*(?:=\s*(.*?))?\s*", re.DOTALL)
# The start of a top-level struct, or a change of access in it.
SCOPE = re.compile(r"^(?:struct\b.*?(\w+)\s*\{|(public|private|protected):)", re.MULTILINE)
NUMBER_MACRO = re.compile(r"^\s*#\s*define\s+(\w+)[ \t]+(\d+)[ \t]*$", re.MULTILINE)
VERSIONS_PREFIX = "# Header versions: "


class TableError(Exception):
    """A family file, table or header that cannot be used."""


@dataclass
class Table:
    functions: set[str] = field(default_factory=set)
    codes: dict[str, int] = field(default_factory=dict)
    versions: set[str] = field(default_factory=set)

    def update(self, newer: "Table") -> None:
        self.functions |= newer.functions
        self.codes |= newer.codes
        self.versions |= newer.versions


@dataclass
class Family:
    name: str
    spec: dict[str, Any]
    status_types: list[str]

    @property
    def derive(self) -> dict[str, Any]:
        return dict(self.spec["derive"])

    @property
    def table_path(self) -> Path:
        return RULES / "api" / f"{self.name}.toml"


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise TableError(f"{path}: {error}") from error


def load_families() -> list[Family]:
    specs = {path.stem: read_toml(path) for path in sorted(RULES.glob("families/*.toml"))}
    families = []
    # The others name all their functions themselves.
    for name, spec in ((name, spec) for name, spec in specs.items() if "derive" in spec):
        owner = specs.get(spec.get("status-of", name), {})
        missing = [key for key in ("status-types", "success") if key not in owner]
        missing += [f"derive.{key}" for key in ("headers", "names") if key not in spec["derive"]]
        if missing:
            raise TableError(f"rules/families/{name}.toml: no value for {', '.join(missing)}")
        families.append(Family(name, spec, owner["status-types"]))
    return families


def load_table(family: Family) -> Table:
    if not family.table_path.exists():
        return Table()
    data = read_toml(family.table_path)
    codes = (entry.split("=") for entry in data.get("codes", "").split())
    versions = re.search(f"^{VERSIONS_PREFIX}(.+)", family.table_path.read_text(encoding="utf-8"), re.MULTILINE)
    return Table(
        functions={*data.get("calls", "").split(), *data.get("cleanups", "").split()},
        codes={name: int(number) for name, number in codes},
        versions=set(versions[1].split(", ")) if versions else set(),
    )


def read_header(path: Path) -> str:
    text = re.sub(r"\\[ \t]*\n", " ", path.read_text(encoding="latin-1"))
    return COMMENT_OR_STRING.sub(" ", text)


def declared_functions(code: str, family: Family) -> Iterator[str]:
    types = "|".join(family.status_types)
    # Upper-case macros stand around the type: CUDARTAPI, CUDA_DEPRECATED("...").
    macros = r"(?:[A-Z_][A-Z0-9_]+(?:\([^()]*\))?\s+)*"
    pattern = rf"(\btypedef\s+)?\b(?:{types})\s+{macros}(\w+)\s*\("
    return (match[2] for match in re.finditer(pattern, code) if not match[1])


def public_members(code: str, family: Family) -> Iterator[str]:
    parts = SCOPE.split(code)
    struct = ""
    for opened, access, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        struct = opened or struct
        if access in (None, "public"):
            yield from (f"{struct}::{name}" for name in declared_functions(body, family))


def status_codes(code: str, success: str, path: Path) -> dict[str, int]:
    codes: dict[str, int] = {}
    for body in ENUM_BODY.findall(code):
        if not re.search(rf"(?:^|,)\s*{success}\b", body):
            continue
        number = -1
        for enumerator in filter(None, map(ENUMERATOR.fullmatch, body.split(","))):
            name, value = enumerator.groups()
            if value == "INT_MAX":  # It only fixes the width of the type.
                continue
            try:
                number = number + 1 if value is None else codes[value] if value in codes else int(value, 0)
            except ValueError as error:
                raise TableError(f"{path}: cannot evaluate {name} = {value}") from error
            codes[name] = number
    return codes


def listed_codes(text: str, pattern: str, path: Path) -> dict[str, int]:
    """The codes that a macro lists. A value is a sum of numbers, and of macros that stand for one."""
    macros = dict(NUMBER_MACRO.findall(text))
    codes = {}
    for match in re.finditer(pattern, text):
        terms = [term.strip() for term in match["value"].split("+")]
        try:
            codes[match["name"]] = sum(int(macros.get(term, term)) for term in terms)
        except ValueError as error:
            raise TableError(f"{path}: cannot evaluate {match['name']} = {match['value']}") from error
    return codes


def header_version(text: str, macros: list[str]) -> set[str]:
    parts = [re.search(rf"#\s*define\s+{macro}\s+(\d+)", text) for macro in macros]
    numbers = [part[1] for part in parts if part]
    return {".".join(numbers)} if numbers and all(parts) else set()


def scan(family: Family, directory: Path) -> Table:
    """What one include directory declares for the family."""
    paths = sorted({path for pattern in family.derive["headers"] for path in directory.glob(pattern)})
    texts = {path: read_header(path) for path in paths}
    find = public_members if family.derive.get("members") else declared_functions
    table = Table()
    names: set[str] = set()
    for path, text in texts.items():
        code = DIRECTIVE.sub("", text)
        names.update(find(code, family))
        if "codes" in family.derive:
            table.codes |= listed_codes(text, family.derive["codes"], path)
        elif "success" in family.spec:
            table.codes |= status_codes(code, family.spec["success"], path)
    everything = "\n".join(texts.values())
    aliases = ALIAS.findall(everything)
    # cuda.h declares the spelling that it renames, cublas_api.h the one that it renames to.
    while added := {name for pair in aliases if not names.isdisjoint(pair) for name in pair} - names:
        names |= added
    table.functions = {name for name in names if re.fullmatch(family.derive["names"], name)}
    if table.functions:
        table.versions = header_version(everything, family.derive.get("version", []))
    return table


def is_cleanup(name: str, family: Family) -> bool:
    if name in family.derive.get("cleanups", []):
        return True
    if any(re.fullmatch(pattern, name) for pattern in family.derive.get("not-cleanups", [])):
        return False
    words = {word.title() for word in re.findall(r"(?:[A-Z]|(?<=_))[a-z]+", name)}
    describes = {"Node", "Params"} & words and DESCRIBING_WORDS & words
    return bool(CLEANUP_WORDS & words) and not describes


def render(family: Family, table: Table) -> str:
    def block(key: str, lines: list[str]) -> str:
        return "\n".join(["", f'{key} = """', *lines, '"""', ""])

    def wrapped(names: set[str]) -> list[str]:
        return textwrap.wrap(" ".join(sorted(names)), 120, break_long_words=False)

    cleanups = {name for name in table.functions if is_cleanup(name, family)}
    versions = sorted(table.versions, key=lambda version: [int(part) for part in version.split(".")])
    text = f"# Generated by scripts/derive_api.py from the {family.spec['title']} headers. Do not edit.\n"
    if versions:
        text += f"{VERSIONS_PREFIX}{', '.join(versions)}\n"
    text += block("calls", wrapped(table.functions - cleanups)) + block("cleanups", wrapped(cleanups))
    if "status-of" not in family.spec:
        text += block("codes", [f"{name}={number}" for name, number in sorted(table.codes.items())])
    return text


def unknown_names(family: Family, known: Table) -> list[str]:
    """The functions and codes in the family's own file that no table holds."""
    spec = family.spec
    last_error = spec.get("last-error", {})
    functions = [name for names in spec.get("roles", {}).values() for name in names]
    functions += [name for resource in spec.get("resources", []) for name in resource["acquire"] + resource["release"]]
    functions += spec.get("arguments", {})
    functions += [last_error[key] for key in ("get", "peek") if key in last_error]
    functions += family.derive.get("cleanups", [])
    codes = last_error.get("harmless", []) + spec.get("warn", {}).get("quiet", [])
    codes += [spec["success"]] if "success" in spec else []
    return sorted((set(functions) - known.functions) | (set(codes) - known.codes.keys()))


def contradictions(families: list[Family]) -> Iterator[str]:
    """Where the resources disagree with each other or with [arguments]."""
    arguments = {name: words for family in families for name, words in family.spec.get("arguments", {}).items()}
    acquirers: set[str] = set()
    for family in families:
        path = f"rules/families/{family.name}.toml"
        for resource in family.spec.get("resources", []):
            for name in acquirers.intersection(resource["acquire"]):
                yield f"{path}: {name} acquires a second resource"
            acquirers.update(resource["acquire"])
            for key, words in HANDLE_WORDS.items():
                for name in resource[key]:
                    if name in arguments and set(words).isdisjoint(arguments[name].split()):
                        yield f"{path}: the arguments of {name} lack {' or '.join(words)}"


def run(directories: list[Path], check: bool) -> list[str]:
    """Returns the problems found. Writes the tables only if there is none."""
    families = load_families()
    tables = {family.name: load_table(family) for family in families}
    problems = []
    unused = set(directories)
    for family in families:
        found = Table()
        for directory in directories:
            scanned = scan(family, directory)
            found.update(scanned)
            if scanned.functions:
                unused.discard(directory)
        table = tables[family.name]
        if not found.functions:
            print(f"{family.name}: no headers in the given directories", file=sys.stderr)
        if check:
            lacking = sorted(found.functions - table.functions)
            problems += [f"rules/api/{family.name}.toml lacks {name}" for name in lacking]
        else:
            table.update(found)
        if not table.functions:
            problems.append(f"rules/api/{family.name}.toml would hold no function")
    if unused:
        raise TableError(f"no headers of any family in {', '.join(sorted(map(str, unused)))}")

    # A release that returns no status is listed with the allocators.
    allocators = read_toml(RULES / "allocators.toml")["resources"]
    known = Table(functions={name for resource in allocators for name in resource["release"]})
    for table in tables.values():
        known.update(table)
    for family in families:
        problems += [
            f"rules/families/{family.name}.toml names {name}, which no table holds"
            for name in unknown_names(family, known)
        ]
    problems += sorted(set(contradictions(families)))
    if not check and not problems:
        for family in families:
            family.table_path.write_text(render(family, tables[family.name]), encoding="utf-8", newline="\n")
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if a table lacks a function")
    parser.add_argument(
        "directories", metavar="INCLUDE_DIR", type=Path, nargs="+", help="oldest first: a code keeps its last number"
    )
    arguments = parser.parse_args()
    try:
        problems = run(arguments.directories, arguments.check)
    except (TableError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
