from cuda.bindings import runtime as rt


def release(first, second, third):
    rt.cudaFree(first)  # cudacheck: ignore[unchecked-cleanup] the process is ending
    # cudacheck: ignore[unchecked-cleanup] it may be gone already
    rt.cudaFree(
        second,
    )
    print("# cudacheck: ignore[unchecked-cleanup] in a string")
    rt.cudaFree(third)  # expect: unchecked-cleanup
    return rt.cudaFree(0)  # cudacheck: ignore[unchecked-cleanup]  # expect: unused-suppression
