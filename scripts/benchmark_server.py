#!/usr/bin/env python3
"""Compare the language server's time from an edit to its diagnostics with a fresh lint of that file. Needs Linux.

The edits type a statement into the file's last function, one character at a time, and start again.
"""

import argparse
import itertools
import json
import re
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from benchmark import BenchmarkError, Runner, exit_code, find

# It has no brackets, so the server never takes it for half typed and spares itself the analysis.
TYPED = "int typed_value = 1 + 2;"
DATA_LIMIT_MEGABYTES = 2048
FRESH_RUNS = 10


class Server:
    def __init__(self, binary: str, tree: Path) -> None:
        limit = DATA_LIMIT_MEGABYTES << 20
        self.process = subprocess.Popen(
            [binary, "server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)),  # noqa: PLW1509
        )
        self.send({"id": 1, "method": "initialize", "params": {"rootUri": tree.as_uri(), "capabilities": {}}})
        self.receive()
        self.send({"method": "initialized", "params": {}})

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout
        header = self.process.stdout.readline() + self.process.stdout.readline()
        if not header:
            raise BenchmarkError("the server ended")
        message: dict[str, Any] = json.loads(self.process.stdout.read(int(header.split()[1])))
        return message

    def seconds_to_diagnostics(self, method: str, parameters: dict[str, Any]) -> float:
        start = time.perf_counter()
        self.send({"method": method, "params": parameters})
        while self.receive().get("method") != "textDocument/publishDiagnostics":
            pass
        return time.perf_counter() - start

    def resident_megabytes(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * resource.getpagesize() / 1e6


def measure(binary: str, tree: Path, file: Path, edits: int) -> None:
    text = file.read_text(encoding="utf-8")
    bodies = list(re.finditer(r"^\w.*\) \{\n", text, re.MULTILINE))
    if not bodies:
        raise BenchmarkError(f"{file} has no function to type in")
    before, after = text[: bodies[-1].end()], text[bodies[-1].end() :]
    server, runner = Server(binary, tree), Runner(1, 60, DATA_LIMIT_MEGABYTES)
    document = {"uri": file.as_uri(), "languageId": "cuda", "version": 0, "text": text}
    server.seconds_to_diagnostics("textDocument/didOpen", {"textDocument": document})
    times, fresh, memory = [], [], []
    for version, length in zip(range(1, edits + 1), itertools.cycle(range(1, len(TYPED) + 1)), strict=False):
        change = {
            "textDocument": {"uri": file.as_uri(), "version": version},
            "contentChanges": [{"text": f"{before}{TYPED[:length]}\n{after}"}],
        }
        times.append(server.seconds_to_diagnostics("textDocument/didChange", change))
        if version % (edits // FRESH_RUNS) == 0:
            fresh.append(runner.run([binary, "lint", "--format", "json", str(file)], tree).wall_seconds)
            memory.append(server.resident_megabytes())
    server.process.kill()
    edit, lint = statistics.median(times), statistics.median(fresh)
    name, sizes = file.relative_to(tree), f"{memory[0]:.0f} | {memory[-1]:.0f}"
    print(f"| {name} | {edit * 1000:.1f} | {lint * 1000:.1f} | {edit / lint:.2f} | {sizes} |", flush=True)


def benchmark(arguments: argparse.Namespace) -> None:
    print("| File | Edit, ms | Fresh, ms | Ratio | MB after a tenth | MB at the end |\n|---|--:|--:|--:|--:|--:|")
    tree = arguments.tree.resolve()
    for file in arguments.files:
        measure(find(arguments.cudacheck), tree, tree / file, max(arguments.edits, FRESH_RUNS))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", metavar="TREE", type=Path)
    parser.add_argument("files", metavar="FILE", nargs="+", help="relative to the tree")
    parser.add_argument("--cudacheck", default="target/release/cudacheck", metavar="BIN")
    parser.add_argument("--edits", type=int, default=2000, metavar="N", help="in each file (2000)")
    arguments = parser.parse_args()
    return exit_code(lambda: benchmark(arguments))


if __name__ == "__main__":
    sys.exit(main())
