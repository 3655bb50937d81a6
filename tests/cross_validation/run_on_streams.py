"""Builds an extension, runs its operator in three ways, and prints for each whether the result is right."""

import sys

import torch
from torch.utils import cpp_extension

# About a second, in which work that strays to the default stream overtakes the side stream.
DELAY_CYCLES = 2_000_000_000


def fill_and_double(values):
    values.fill_(1)
    torch.ops.fixture.double_in_place(values)


def on_a_side_stream(values):
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(DELAY_CYCLES)
        fill_and_double(values)


def in_a_replayed_graph(values):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        fill_and_double(values)
    graph.replay()
    # The graph must outlive its replay.
    torch.cuda.synchronize()


def main(source, build_directory):
    cpp_extension.load("fixture", [source], build_directory=build_directory, is_python_module=False)
    # The first way also loads the kernels, which could otherwise wait for the delay.
    ways = {"default stream": fill_and_double, "side stream": on_a_side_stream, "replayed graph": in_a_replayed_graph}
    for name, run in ways.items():
        values = torch.zeros(1000, device="cuda")
        torch.cuda.synchronize()
        run(values)
        torch.cuda.synchronize()
        print(f"{name}: {'right' if (values == 2).all() else 'wrong'}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
