#!/usr/bin/env python3
"""Measure recall: plant one fault at a time in files that are clean for a rule, and count how many cudacheck finds.

The edits are textual and use none of cudacheck's analysis. Each is made only where plain patterns make sure that it
creates the fault, so recall on harder code may be lower. The edited text goes to cudacheck on standard input, and
the trees are never written to.
"""

import argparse
import difflib
import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

# Reading sources

SUFFIXES = {".cu", ".cuh", ".cc", ".cpp", ".cxx", ".h", ".hpp"}
COMMENT_OR_LITERAL = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n]){1,4}\'', re.DOTALL)
DISABLED = re.compile(r"^[ \t]*#[ \t]*if[ \t]+0\b.*?^[ \t]*#[ \t]*endif", re.MULTILINE | re.DOTALL)
DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\r?\n)*.*", re.MULTILINE)
CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(?:if|el|endif)", re.MULTILINE)
DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)\(([^)]*)\)((?:.*\\\r?\n)*.*)", re.MULTILINE)
QUOTED_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"]+)"', re.MULTILINE)
# Balanced parentheses, four deep.
ARGUMENTS = r"\((?:[^(){};]|" * 3 + r"\([^(){};]*\)" + r")*\)" * 3
SIGNATURE = re.compile(rf"(~?\b\w+)\s*{ARGUMENTS}(?:\s|const|noexcept|override)*$")
LAMBDA = re.compile(rf"\]\s*(?:__\w+\s*)*(?:{ARGUMENTS})?[^()=]*$")
LAST_ERROR = r"\w*(?:(?i:last_?(?:cuda_?)?error|launch_?check))\w*"


def blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), text)


def read(path: Path) -> str:
    # Latin-1 gives every byte back unchanged.
    return path.read_bytes().decode("latin-1")


@dataclass(frozen=True)
class Function:
    name: str
    head: str
    start: int
    end: int
    # The body, with its lambdas blanked. Offsets in it count from `start`.
    code: str
    has_conditionals: bool

    @property
    def returns_void(self) -> bool:
        return bool(re.search(rf"\bvoid\s+(?:\w+::)*{self.name}\s*\(", self.head))

    @property
    def constructs_or_destroys(self) -> bool:
        return bool(re.search(r"~|\)\s*:[^:]|\b(\w+)::\1\s*\(", self.head)) or self.head.startswith(self.name)

    def statements(self, pattern: str, after: int = 0) -> Iterator[re.Match[str]]:
        """Find whole statements that lie directly in a block, so that an edit can add or remove one."""
        for match in re.compile(pattern).finditer(self.code, after):
            before = self.code[: match.start()].rstrip()
            if before.endswith((";", "{", "}")) and before.count("(") == before.count(")"):
                yield match

    def declares(self, variable: str) -> bool:
        """Whether the body declares `variable` once, as a pointer, stream or event that does not outlive it."""
        pattern = rf"[;{{}}]\s*(?:(?:\w+\s+)?[\w:]+\s*\*|cuda(?:Event|Stream)_t\b)(?:[^;()]*[*,])?\s*{variable}\s*[,;=]"
        declarations = re.findall(pattern, self.code)
        return len(declarations) == 1 and "static" not in declarations[0]


@dataclass
class Source:
    tree: Path
    path: Path
    text: str
    # Matches the last-error functions, and the tree's macros that use one.
    last_error: re.Pattern[str]

    @cached_property
    def uncommented(self) -> str:
        return blank(DISABLED, blank(COMMENT_OR_LITERAL, self.text))

    @cached_property
    def functions(self) -> list[Function]:
        """The host functions. A file whose braces do not balance has none."""
        code = blank(DIRECTIVE, self.uncommented)
        functions = []
        opened: list[tuple[int, str]] = []
        lambdas: list[tuple[int, int]] = []
        previous = 0
        for mark in re.finditer(r"[{};]", code):
            if mark[0] == "{":
                opened.append((mark.start(), code[previous : mark.start()].strip()))
            elif mark[0] == "}":
                if not opened:
                    return []
                start, head = opened.pop()
                if LAMBDA.search(head):
                    lambdas.append((start, mark.end()))
                elif not any(")" in outer for _, outer in opened) and (signature := SIGNATURE.search(head)):
                    body = code[start : mark.end()]
                    for left, right in ((a - start + 1, b - start - 1) for a, b in lambdas if a > start):
                        body = body[:left] + " " * (right - left) + body[right:]
                    conditionals = bool(CONDITIONAL.search(self.uncommented, start, mark.end()))
                    if not re.search(r"__device__|__global__|DEVICE", head):
                        functions.append(Function(signature[1], head, start, mark.end(), body, conditionals))
            previous = mark.end()
        return [] if opened else functions

    def original(self, function: Function, match: re.Match[str], group: int | str) -> str:
        return self.text[function.start + match.start(group) : function.start + match.end(group)]

    def definitions_of(self, macro: str) -> list[str]:
        """The bodies of `macro` in this file and in the headers that it includes by a relative path."""
        headers = [self.path.parent / name for name in QUOTED_INCLUDE.findall(self.text)]
        return [body for path in [self.path, *headers] for name, _, body in definitions_in(path) if name == macro]


@cache
def definitions_in(path: Path) -> list[tuple[str, str, str]]:
    return DEFINITION.findall(blank(COMMENT_OR_LITERAL, read(path))) if path.is_file() else []


def load_tree(tree: Path) -> list[Source]:
    paths = sorted(Path(directory, name) for directory, _, names in os.walk(tree) for name in names)
    texts = ((path, read(path)) for path in paths if path.suffix in SUFFIXES and path.is_file())
    relevant = {path: text for path, text in texts if re.search(r"cuda[A-Z]\w+\s*\(", text)}
    readers = {name for text in relevant.values() for name, _, body in DEFINITION.findall(text) if "LastError" in body}
    # A macro that takes a runtime call checks that call; it may only clear the last error.
    names = "".join(rf"|\b{name}\b(?!\s*\(\s*cuda[A-Z])" for name in sorted(readers))
    last_error = re.compile(rf"\b{LAST_ERROR}{names}")
    return [Source(tree, path, text, last_error) for path, text in relevant.items()]


# Edits


@dataclass(frozen=True)
class Plant:
    """Replaces `start..end` of the file with `text`, which adds no line."""

    start: int
    end: int
    text: str
    # The span of the original file in whose lines the finding is due.
    due: tuple[int, int]
    # A macro definition for the top of the file.
    prelude: str = ""


def replace(function: Function, span: tuple[int, int], text: str, due: tuple[int, int] | None = None) -> Plant:
    first, last = due or span
    offset = function.start
    return Plant(offset + span[0], offset + span[1], text, (offset + first, offset + last))


Edit = Callable[[Source, Function], Iterator[Plant]]
EDITS: dict[str, list[Edit]] = defaultdict(list)


def plants(rule: str) -> Callable[[Edit], Edit]:
    def register(edit: Edit) -> Edit:
        EDITS[rule].append(edit)
        return edit

    return register


RELEASES = r"cuda(?:Free|FreeHost|FreeArray|FreeAsync|\w+Destroy|Destroy\w+|IpcCloseMemHandle|HostUnregister)"
ALLOCATIONS = r"cuda(?:Malloc|MallocHost|MallocManaged|MallocPitch|HostAlloc|HostRegister)"
OTHER_CALLS = r"cuda(?:Memcpy|MemcpyAsync|Memset|SetDevice|GetDevice|EventRecord|\w+Synchronize|(?:Event|Stream)Create)"
LIBRARY_RELEASES = r"(?:cuMemFree|cuModuleUnload|(?:cublas|cufft|cusparse|cusolverDn)Destroy|ncclCommDestroy)"
LIBRARY_CALLS = r"(?:cuMemAlloc|cuInit|(?:cublas|cusparse|cusolverDn)(?:Create|SetStream)|ncclGroupEnd)"
LAUNCH = rf"\b[\w:]+\s*(?:<[^;{{}}<>]*>)?\s*<<<[^;{{}}]*>>>\s*{ARGUMENTS}\s*;"
ENDS_PROCESS = rf"\b(?:std::)?(?:exit|abort)\s*{ARGUMENTS}\s*;"
THROWING_MACRO = (
    "#define PLANTED(call) do { if ((call) != cudaSuccess) { (void)cudaGetLastError(); throw 1; } } while (0)"
)
REPEATING_MACRO = "#define PLANTED(s) do { if ((s) != cudaSuccess) { puts(cudaGetErrorName(s)); abort(); } } while (0)"


def checked(functions: str) -> str:
    """The pattern of `WRAPPER(function(...));`."""
    return rf"\b(?!return\b|assert\b)(?P<wrapper>\w+)\s*\(\s*(?P<call>(?:{functions})\s*{ARGUMENTS})\s*\)\s*;"


def maybe_checked(call: str) -> str:
    return rf"\b(?:\w+\s*\(\s*{call}\s*\)|{call})\s*;"


def rewrap(source: Source, function: Function, functions: str, template: str, prelude: str = "") -> Iterator[Plant]:
    """Put the call of each `WRAPPER(function(...));` in place of the @ in `template`."""
    for match in function.statements(checked(functions)):
        plant = replace(function, match.span(), template.replace("@", source.original(function, match, "call")))
        yield Plant(plant.start, plant.end, plant.text, plant.due, prelude)


def may_carry_on_uncleared(source: Source, function: Function) -> bool:
    return function.name != "main" and not source.last_error.search(function.code) and not ends_process(function)


def ends_process(function: Function) -> bool:
    return bool(re.search(rf"{ENDS_PROCESS}\s*\}}$", function.code))


@plants("unchecked-cleanup")
def unwrap_release(source: Source, function: Function) -> Iterator[Plant]:
    if not source.last_error.search(function.code):
        yield from rewrap(source, function, RELEASES, "@;")


@plants("unchecked-cleanup")
def unwrap_library_release(source: Source, function: Function) -> Iterator[Plant]:
    return rewrap(source, function, LIBRARY_RELEASES, "@;")


@plants("unchecked-call")
def unwrap_call(source: Source, function: Function) -> Iterator[Plant]:
    if not source.last_error.search(function.code):
        yield from rewrap(source, function, f"{ALLOCATIONS}|{OTHER_CALLS}", "@;")


@plants("unchecked-call")
def unwrap_library_call(source: Source, function: Function) -> Iterator[Plant]:
    return rewrap(source, function, LIBRARY_CALLS, "@;")


@plants("status-via-last-error")
def check_last_error_instead(source: Source, function: Function) -> Iterator[Plant]:
    for match in function.statements(checked(f"{RELEASES}|{ALLOCATIONS}|{OTHER_CALLS}")):
        bodies = source.definitions_of(match["wrapper"])
        if bodies and all("cudaSuccess" in body for body in bodies):
            call = source.original(function, match, "call")
            yield replace(function, match.span(), f"{call}; {match['wrapper']}(cudaGetLastError());")


@plants("unread-status")
def store_instead_of_check(source: Source, function: Function) -> Iterator[Plant]:
    return rewrap(source, function, f"{RELEASES}|{ALLOCATIONS}|{OTHER_CALLS}", "cudaError_t planted = @;")


def tested_stores(function: Function) -> Iterator[re.Match[str]]:
    """Find `status = call(...); if (status != cudaSuccess) {...}` where nothing else can read that value."""
    store = rf"\b(?:cudaError_t\s+)?(?P<status>\w+)\s*=\s*(?P<call>(?:{ALLOCATIONS}|{OTHER_CALLS})\s*{ARGUMENTS})\s*;"
    test = r"\s*(?P<test>if\s*\(\s*(?P=status)\s*!=\s*cudaSuccess\s*\)\s*\{[^{}]*\})(?!\s*else)"
    for match in function.statements(store + test):
        status, rest = match["status"], function.code[match.end() :]
        if len(re.findall(rf"\bcudaError_t\s+{status}\b", function.code)) != 1 or function.has_conditionals:
            continue
        # Either the name never comes up again, or straight-line code overwrites it.
        mention = re.search(rf"\b{status}\b(?P<overwritten>\s*=[^=])?", rest)
        if not mention or (mention["overwritten"] and not re.search(r"[{}]|\bif\b|\bgoto\b", rest[: mention.start()])):
            yield match


@plants("unread-status")
def delete_test(source: Source, function: Function) -> Iterator[Plant]:
    for match in tested_stores(function):
        yield replace(function, match.span("test"), "", match.span("call"))


@plants("uncleared-error")
def delete_clear(source: Source, function: Function) -> Iterator[Plant]:
    store = rf"(?P<status>\w+)\s*=\s*(?P<call>cuda\w+\s*{ARGUMENTS})\s*;"
    branch = r"\s*if\s*\(\s*(?P=status)\s*(?:!=\s*cudaSuccess|==\s*cudaError(?!NotReady)\w+)\s*\)\s*\{"
    clear = r"\s*(?P<clear>(?:\(void\)\s*)?cudaGetLastError\s*\(\s*\)\s*;)\s*\}"
    if function.name != "main":
        for match in re.finditer(store + branch + clear, function.code):
            if not re.search(rf"return\s+{match['status']}\b", function.code):
                yield replace(function, match.span("clear"), "", match.span("call"))


@plants("uncleared-error")
def delete_exit(source: Source, function: Function) -> Iterator[Plant]:
    if may_carry_on_uncleared(source, function):
        for match in tested_stores(function):
            if end := re.compile(ENDS_PROCESS).search(function.code, *match.span("test")):
                yield replace(function, end.span(), "", match.span("call"))


@plants("uncleared-error")
def log_instead_of_check(source: Source, function: Function) -> Iterator[Plant]:
    if may_carry_on_uncleared(source, function):
        yield from rewrap(source, function, f"{ALLOCATIONS}|{OTHER_CALLS}", 'if (@ != cudaSuccess) { puts("failed"); }')


@plants("uncleared-early-exit")
def return_instead_of_check(source: Source, function: Function) -> Iterator[Plant]:
    if function.returns_void:
        yield from rewrap(source, function, ALLOCATIONS, "if (@ != cudaSuccess) { return; }")


@plants("uncleared-early-exit")
def throw_instead_of_exit(source: Source, function: Function) -> Iterator[Plant]:
    if function.name != "main" and not re.search(r"\btry\b|noexcept|~", function.head + function.code):
        for match in tested_stores(function):
            end = re.compile(ENDS_PROCESS).search(function.code, *match.span("test"))
            if end and re.match(ALLOCATIONS, match["call"]) and not source.last_error.search(match["test"]):
                yield replace(function, end.span(), "throw 1;", match.span("call"))


@plants("unchecked-launch")
def delete_launch_check(source: Source, function: Function) -> Iterator[Plant]:
    callers = [other for other in source.functions if other != function and function.name in other.code]
    if len(source.last_error.findall(function.code)) == 1 and not any(
        source.last_error.search(c.code) for c in callers
    ):
        check = maybe_checked(rf"{LAST_ERROR}\s*{ARGUMENTS}")
        for match in function.statements(rf"(?P<launch>{LAUNCH})\s*(?P<check>{check})"):
            yield replace(function, match.span("check"), "", match.span("launch"))


@plants("throwing-cleanup")
def add_noexcept(source: Source, function: Function) -> Iterator[Plant]:
    is_plain = function.head.endswith(")") and function.name != "main" and not function.constructs_or_destroys
    if is_plain and not re.search(r"\btry\b", function.code):
        for match in islice(function.statements(checked(f"{RELEASES}|{ALLOCATIONS}|{OTHER_CALLS}")), 1):
            bodies = source.definitions_of(match["wrapper"])
            if bodies and all(re.search(r"\bthrow\b", body) for body in bodies):
                yield replace(function, (0, 0), "noexcept ", match.span())


@plants("throwing-cleanup")
def throw_in_destructor(source: Source, function: Function) -> Iterator[Plant]:
    if function.name.startswith("~") and not re.search(r"\btry\b", function.code):
        yield from rewrap(source, function, RELEASES, "PLANTED(@);", THROWING_MACRO)


@plants("call-in-assert")
def wrap_in_assert(source: Source, function: Function) -> Iterator[Plant]:
    if not re.search(r"undef\s+NDEBUG|define\s+assert\b", source.text):
        yield from rewrap(source, function, f"{RELEASES}|{ALLOCATIONS}|{OTHER_CALLS}", "assert(@ == cudaSuccess);")


@plants("double-evaluation")
def decode_the_argument_again(source: Source, function: Function) -> Iterator[Plant]:
    for use in islice(function.statements(checked(f"{RELEASES}|{ALLOCATIONS}|{OTHER_CALLS}")), 1):
        definitions = [match for match in DEFINITION.finditer(source.uncommented) if match[1] == use["wrapper"]]
        if len(definitions) == 1 and (parameter := definitions[0][2].strip()).isidentifier():
            pattern = rf"(?s)(\w+)\s*=\s*\(?{parameter}\)?\s*;.*?cudaGetErrorString\s*\(\s*(?P<decoded>\1)\s*\)"
            if match := re.compile(pattern).search(source.uncommented, *definitions[0].span(3)):
                yield Plant(*match.span("decoded"), parameter, replace(function, use.span(), "").due)


@plants("double-evaluation")
def use_repeating_macro(source: Source, function: Function) -> Iterator[Plant]:
    return rewrap(source, function, f"{RELEASES}|{ALLOCATIONS}|{OTHER_CALLS}", "PLANTED(@);", REPEATING_MACRO)


@plants("status-mismatch")
def compare_with_driver_code(source: Source, function: Function) -> Iterator[Plant]:
    for match in tested_stores(function):
        start = function.code.index("cudaSuccess", match.start("test"))
        yield replace(function, (start, start + len("cudaSuccess")), "CUDA_SUCCESS")


@plants("status-mismatch")
def check_library_as_runtime(source: Source, function: Function) -> Iterator[Plant]:
    for runtime_check in islice(function.statements(checked(f"{ALLOCATIONS}|{OTHER_CALLS}")), 1):
        bodies = source.definitions_of(runtime_check["wrapper"])
        if bodies and all("cudaGetErrorString" in body for body in bodies):
            yield from rewrap(source, function, LIBRARY_CALLS, f"{runtime_check['wrapper']}((cudaError_t)@);")


@plants("status-mismatch")
def compare_library_with_runtime_code(source: Source, function: Function) -> Iterator[Plant]:
    return rewrap(source, function, LIBRARY_CALLS, "if (@ != cudaSuccess) { abort(); }")


def lifetimes(function: Function, acquire: str, release: str) -> Iterator[tuple[re.Match[str], re.Match[str]]]:
    """Find locals that one call acquires and one later statement releases, and that are never reassigned."""
    if function.has_conditionals:
        return
    for acquired in re.finditer(rf"\b(?:{acquire})\s*\(\s*(?:\([\w\s*]+\)\s*)?&\s*(?P<name>\w+)\s*[,)]", function.code):
        name = acquired["name"]
        call = rf"(?:{release})\s*\(\s*{name}\s*\)"
        changes = re.findall(rf"&\s*{name}\b(?!\s*\[)|\b{name}\s*[-+]?=(?!=|\s*(?:NULL|nullptr|0)\b)", function.code)
        changes += re.findall(rf"swap\s*\([^;]*\b{name}\b", function.code)
        if function.declares(name) and len(changes) == len(re.findall(call, function.code)) == 1:
            yield from ((acquired, freed) for freed in function.statements(maybe_checked(call), acquired.end()))


def swap_release(function: Function, acquire: str, right: str, wrong: str) -> Iterator[Plant]:
    for _, freed in lifetimes(function, acquire, right):
        start = function.code.index(right, freed.start())
        yield replace(function, (start, start + len(right)), wrong)


@plants("mismatched-free")
def free_device_memory_as_pinned(source: Source, function: Function) -> Iterator[Plant]:
    return swap_release(function, "cudaMalloc|cudaMallocManaged", "cudaFree", "cudaFreeHost")


@plants("mismatched-free")
def free_pinned_memory_as_device(source: Source, function: Function) -> Iterator[Plant]:
    return swap_release(function, "cudaMallocHost|cudaHostAlloc", "cudaFreeHost", "cudaFree")


def delete_release(source: Source, function: Function, acquire: str, release: str) -> Iterator[Plant]:
    if function.name == "main" or ends_process(function):
        return
    for acquired, freed in lifetimes(function, acquire, release):
        # Past its declaration, the name may only be handed to the runtime or a kernel, so it cannot escape.
        with_lambdas = source.uncommented[function.start : function.end]
        elsewhere = re.sub(rf"{LAUNCH}|\bcuda[A-Z]\w+\s*{ARGUMENTS}", "", with_lambdas)
        if len(re.findall(rf"\b{acquired['name']}\b", elsewhere)) == 1:
            yield replace(function, freed.span(), "", acquired.span())


@plants("missing-free")
def delete_free(source: Source, function: Function) -> Iterator[Plant]:
    return delete_release(source, function, "cudaMalloc|cudaMallocManaged", "cudaFree")


@plants("missing-free")
def delete_destroy(source: Source, function: Function) -> Iterator[Plant]:
    return delete_release(source, function, r"cuda(?:Event|Stream)Create\w*", "cuda(?:Event|Stream)Destroy")


def managed_launches(source: Source, function: Function, then: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Find launches, followed by `then`, during the life of a local in managed memory."""
    if not re.search(r"(?i)concurrentManagedAccess|cudaStreamAttachMem|cudaMemAttachHost", source.text):
        for acquired, freed in lifetimes(function, "cudaMallocManaged", "cudaFree"):
            for launch in function.statements(LAUNCH + then, acquired.end()):
                if launch.end() <= freed.start():
                    yield acquired["name"], launch


@plants("managed-access-before-sync")
def delete_synchronize(source: Source, function: Function) -> Iterator[Plant]:
    synchronize = maybe_checked(rf"cuda(?:Device|Stream)Synchronize\s*{ARGUMENTS}")
    launch_check = maybe_checked(rf"{LAST_ERROR}\s*{ARGUMENTS}")
    for name, launch in managed_launches(source, function, rf"\s*(?:{launch_check}\s*)?(?P<wait>{synchronize})"):
        access = re.compile(rf"(?<!&)\b{name}\s*\[").search(function.code, launch.end())
        # Any call in between might wait for the kernel.
        call = r"\b(?!(?:for|if|while|printf|now|count|duration_cast|sizeof)\b)\w+\s*\("
        if access and not re.search(call, function.code[launch.end() : access.start()]):
            yield replace(function, launch.span("wait"), "", access.span())


@plants("managed-access-before-sync")
def write_after_launch(source: Source, function: Function) -> Iterator[Plant]:
    for name, launch in managed_launches(source, function, ""):
        yield replace(function, (launch.end(), launch.end()), f" {name}[0] = {{}};")


@plants("device-not-restored")
def return_before_switching_back(source: Source, function: Function) -> Iterator[Plant]:
    for saved in re.finditer(r"\bcudaGetDevice\s*\(\s*&\s*(\w+)\s*\)", function.code):
        for switch in islice(function.statements(maybe_checked(rf"cudaSetDevice\s*{ARGUMENTS}"), saved.end()), 1):
            restore = re.compile(rf"cudaSetDevice\s*\(\s*{saved[1]}\s*\)")
            if (
                function.name != "main"
                and not restore.search(switch[0])
                and restore.search(function.code, switch.end())
            ):
                value = "" if function.returns_void or function.constructs_or_destroys else " {}"
                yield replace(function, (switch.end(), switch.end()), f" if (rand()) return{value};")


@plants("device-not-restored")
def switch_around_call(source: Source, function: Function) -> Iterator[Plant]:
    if function.returns_void and "cudaSetDevice" not in function.code:
        for match in function.statements(checked(f"{RELEASES}|{ALLOCATIONS}")):
            check, statement = match["wrapper"], source.original(function, match, 0)
            switch = f"int planted; {check}(cudaGetDevice(&planted)); {check}(cudaSetDevice(1));"
            text = f"{switch} if (rand()) return; {statement} {check}(cudaSetDevice(planted));"
            yield replace(function, match.span(), text)


# Measuring


class LintError(Exception):
    """cudacheck gave no report."""


@dataclass(frozen=True)
class Trial:
    rule: str
    edit: str
    source: Source
    plant: Plant

    @property
    def text(self) -> str:
        plant, original = self.plant, self.source.text
        lost_lines = original.count("\n", plant.start, plant.end) - plant.text.count("\n")
        prelude = plant.prelude and plant.prelude + "\n"
        body = original[: plant.start] + plant.text + "\n" * lost_lines + original[plant.end :]
        return prelude + body.removeprefix("\xef\xbb\xbf")

    @property
    def due_lines(self) -> range:
        first, last = (self.source.text.count("\n", 0, end) + 1 + bool(self.plant.prelude) for end in self.plant.due)
        return range(first, last + 1)

    def describe(self) -> str:
        diff = difflib.unified_diff(self.source.text.split("\n"), self.text.split("\n"), n=0, lineterm="")
        # Source text must not steer the terminal.
        lines = ["    " + re.sub(r"[^ -~]", " ", line).rstrip() for line in islice(diff, 2, None)]
        return "\n".join([f"{self.rule} ({self.edit}) due at {self.source.path}:{self.due_lines[0]}", *lines])


def lint(binary: str, tree: Path, arguments: list[str], text: str = "") -> list[dict[str, Any]]:
    command = [binary, "lint", "--format", "json", *arguments]
    result = subprocess.run(command, cwd=tree, input=text.encode("latin-1"), capture_output=True, check=False)
    try:
        return list(json.loads(result.stdout)["findings"])
    except ValueError:
        raise LintError(f"{' '.join(command)} in {tree}: {result.stderr.decode(errors='replace')}") from None


def is_found(binary: str, trial: Trial) -> bool:
    source = trial.source
    findings = lint(binary, source.tree, ["--stdin-filename", str(source.path), "-"], trial.text)
    return any(finding["rule"] == trial.rule and finding["line"] in trial.due_lines for finding in findings)


def in_turns(groups: Iterable[Iterable[T]]) -> Iterator[T]:
    return (item for turn in zip_longest(*groups) for item in turn if item is not None)


def draw(rule: str, trees: list[list[Source]], seed: int) -> Iterator[Trial]:
    """Yield trials in a seeded order that takes turns among the edits, the trees and then the files."""

    def from_tree(edit: Edit, sources: list[Source]) -> Iterator[Trial]:
        generator = random.Random(f"{seed} {edit.__name__}")
        spare = []
        for source in generator.sample(sources, len(sources)):
            candidates = dict.fromkeys(plant for function in source.functions for plant in edit(source, function))
            trials = [Trial(rule, edit.__name__, source, plant) for plant in candidates]
            generator.shuffle(trials)
            yield from trials[:1]
            spare.append(trials[1:])
        yield from in_turns(spare)

    return in_turns(in_turns([from_tree(edit, sources) for sources in trees]) for edit in EDITS[rule])


def measure(binary: str, arguments: argparse.Namespace) -> None:
    roots: list[Path] = [tree.resolve(strict=True) for tree in arguments.trees]
    flagged = {(tree / finding["path"], finding["rule"]) for tree in roots for finding in lint(binary, tree, ["."])}
    trees = [load_tree(tree) for tree in roots]
    rows = []
    for rule in arguments.rule or EDITS:
        clean = [[source for source in sources if (source.path, rule) not in flagged] for sources in trees]
        trials = list(islice(draw(rule, clean, arguments.seed), arguments.count))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(zip(trials, pool.map(is_found, [binary] * len(trials), trials), strict=True))
        for trial, was_found in results:
            if arguments.verbose or not was_found:
                print("found" if was_found else "MISSED", trial.describe(), flush=True)
        planted = Counter(trial.edit for trial in trials)
        found = Counter(trial.edit for trial, was_found in results if was_found)
        edits = ", ".join(f"{edit.replace('_', ' ')} {found[edit]}/{count}" for edit, count in planted.items())
        rows.append(f"| `{rule}` | {found.total()} | {planted.total()} | {edits} |")
        if len(trials) < arguments.count:
            print(f"warning: the trees have room for only {len(trials)} faults of {rule}", file=sys.stderr)
    print("\n| Rule | Found | Planted | By edit |\n|---|---|---|---|", *rows, sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", metavar="TREE", type=Path, nargs="+")
    parser.add_argument("--cudacheck", default="target/release/cudacheck", metavar="BIN")
    parser.add_argument("--count", type=int, default=20, metavar="N", help="faults for each rule (20)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rule", action="append", choices=list(EDITS), metavar="RULE", help="only this rule")
    parser.add_argument("--verbose", action="store_true", help="also show the faults that were found")
    arguments = parser.parse_args()
    if arguments.count < 1:
        parser.error("--count must be at least 1")
    if not (binary := shutil.which(arguments.cudacheck)):
        parser.error(f"cannot find {arguments.cudacheck}; name it with --cudacheck")
    try:
        measure(os.path.abspath(binary), arguments)
    except (LintError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
