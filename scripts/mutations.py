"""The faults that mutate.py plants. Each is found by text alone, in code whose comments are blanked."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

# Where it starts and ends, and what takes its place.
Change = tuple[int, int, str]


@dataclass(frozen=True)
class Kind:
    name: str
    rules: tuple[str, ...]
    changes: Callable[[str], Iterator[Change]]


# A statement on a line of its own, with or without a check around it.
STATEMENT = r"^[ \t]*(?:\w+\(\s*)?(?:{})\(\s*(\w*)\s*\)(?:\s*\))?;[ \t]*\n"
RELEASE = re.compile(STATEMENT.format("cudaFree|cudaFreeHost|cudaStreamDestroy|cudaEventDestroy"), re.MULTILINE)
WAIT = re.compile(STATEMENT.format("cuda(?:Stream|Device|Event)Synchronize"), re.MULTILINE)
DOWNLOAD = re.compile(r"cudaMemcpyAsync\(\s*&?(\w+)(?:\.data\(\))?\s*,[^;]*DeviceToHost[^;]*;\s*\Z")
ANY_STATEMENT = r"^[ \t]*(?:\w+\(\s*)?(?:{})[^;{{}}]*;[ \t]*\n"
STREAM_WAIT = re.compile(ANY_STATEMENT.format(r"cudaStreamWaitEvent\("), re.MULTILINE)
CREATION = re.compile(ANY_STATEMENT.format(r"cuda(?:Event|Stream)Create\w*\(\s*&(\w+)\s*[,)]"), re.MULTILINE)
GUARD = re.compile(
    r"^[ \t]*(?:const )?[\w:]*(?:CUDAGuard|DeviceGuard|DeviceScope|DeviceContext) \w+[({][^;]*;[ \t]*\n", re.MULTILINE
)
LAUNCH_STREAM = re.compile(r"<<<[^;<>]*(,\s*\w*[sS]tream\w*)\s*>>>")
COPY_STREAM = re.compile(r"cudaMem(?:cpy|set)Async\([^;]*(,\s*\w*[sS]tream\w*)\s*\)")
SIZEOF = re.compile(r"cuda(?:Malloc|Memcpy|Memset)\w*\([^;]*\w(\s*\*\s*sizeof\((?:float|double|int)\))\s*[,)]")
LAUNCH = re.compile(r"<<<\s*((\w+)\s*,\s*(\w+))\s*[,>]")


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


def function_before(code: str, at: int) -> str:
    """The text back to the last brace that starts a line, which usually ends the function before."""
    return code[code.rfind("\n}", 0, at) + 1 : at]


def function_after(code: str, line_start: int) -> str:
    return code[line_start - 1 :].split("\n}", 1)[0]


def releases(code: str) -> Iterator[re.Match[str]]:
    return (it for it in RELEASE.finditer(code) if it[1].isidentifier() and stands_alone(code, it.start()))


def delete_free(code: str) -> Iterator[Change]:
    return ((*it.span(), "") for it in releases(code) if is_only_release(code, it[1]))


def repeat_free(code: str) -> Iterator[Change]:
    return ((*it.span(), it[0] * 2) for it in releases(code))


def delete_wait(code: str) -> Iterator[Change]:
    return (
        (*it.span(), "") for it in WAIT.finditer(code) if stands_alone(code, it.start()) and is_needed_wait(code, it)
    )


def drop_stream(code: str) -> Iterator[Change]:
    """Only a stream that the function is given, since one that it makes may be a blocking one."""
    for found in (*LAUNCH_STREAM.finditer(code), *COPY_STREAM.finditer(code)):
        if re.search(rf"cudaStream_t\W+{found[1][1:].strip()}\s*[,)]", function_before(code, found.start())):
            yield (*found.span(1), "")


def delete_stream_wait(code: str) -> Iterator[Change]:
    """Only between two pieces of work in one function, so that a race can be seen there."""
    for found in STREAM_WAIT.finditer(code):
        sides = function_before(code, found.start()), function_after(code, found.end())
        if stands_alone(code, found.start()) and all(re.search(r"<<<|cudaMem\w+Async", side) for side in sides):
            yield (*found.span(), "")


def delete_guard(code: str) -> Iterator[Change]:
    """Only in a function that launches or allocates, in a file with other guards."""
    guards = list(GUARD.finditer(code))
    for found in guards if len(guards) > 2 else []:
        if re.search(r"<<<|cudaMalloc\(", function_after(code, found.end())):
            yield (*found.span(), "")


def delete_free_before_allocation(code: str) -> Iterator[Change]:
    for found in RELEASE.finditer(code):
        allocates = rf"cuda\w*(?:Malloc|Alloc|Create)\w*\([^;,]*&\s*{found[1]}\b"
        if found[1].isidentifier() and re.search(allocates, function_after(code, found.end())[:600]):
            yield (*found.span(), ";\n")


def delete_creation(code: str) -> Iterator[Change]:
    return (
        (*it.span(), "")
        for it in CREATION.finditer(code)
        if stands_alone(code, it.start()) and is_only_release(code, it[1])
    )


def drop_sizeof(code: str) -> Iterator[Change]:
    return ((*it.span(1), "") for it in SIZEOF.finditer(code))


def swap_grid_and_block(code: str) -> Iterator[Change]:
    """Only a grid that the function works out by dividing by the block."""
    for found in LAUNCH.finditer(code):
        if re.search(rf"\b{found[2]}\s*[=({{][^;]*/\s*{found[3]}\b", function_before(code, found.start())):
            yield (*found.span(1), f"{found[3]}, {found[2]}")


KINDS = {
    "lifetimes": [
        Kind("delete a free", ("missing-free", "member-not-freed"), delete_free),
        Kind("repeat a free", ("double-free",), repeat_free),
        Kind("delete a wait", ("copy-in-flight", "pageable-copy-in-flight", "elapsed-before-sync"), delete_wait),
    ],
    "streams": [
        Kind("drop a stream argument", ("wrong-stream", "call-during-capture", "stream-race"), drop_stream),
        Kind("delete an event's wait", ("stream-race", "call-during-capture"), delete_stream_wait),
        Kind("delete a guard", ("missing-device-guard",), delete_guard),
    ],
    "objects": [
        Kind(
            "delete the free before an allocation",
            ("overwritten-resource", "missing-free"),
            delete_free_before_allocation,
        ),
        Kind("delete a creation", ("never-created",), delete_creation),
        Kind("drop a sizeof", ("wrong-size",), drop_sizeof),
        Kind("swap grid and block", ("invalid-launch",), swap_grid_and_block),
    ],
}
