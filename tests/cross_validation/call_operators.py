"""Calls each named operator of a shared library, and prints those after which PyTorch's next operation raises."""

import ctypes
import sys

import torch


def raises():
    try:
        (torch.ones(1, device="cuda") + 1).item()
    except RuntimeError:
        return True
    return False


def main(path, operators):
    if raises():
        sys.exit("PyTorch raises before any operator has run")
    # The library uses the runtime that PyTorch has loaded, as an extension does.
    library = ctypes.CDLL(path)
    for operator in operators:
        getattr(library, operator)()
        if raises():
            print(operator)
        if raises():
            sys.exit(f"PyTorch does not recover after {operator}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
