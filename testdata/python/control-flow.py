import contextlib

from cuda.bindings import runtime as rt


def read_only_in_handler(block, work):
    try:
        (status,) = rt.cudaMemset(block, 0, 4)
        work()
    except ValueError:
        print(status)


def read_only_in_finally(block, work):
    try:
        (status,) = rt.cudaMemset(block, 0, 4)
        return work()
    finally:
        print(status)


def set_in_finally_and_read_after(block, work):
    try:
        work()
    finally:
        (status,) = rt.cudaFree(block)
    return status


def dropped_in_finally(block, work):
    for _ in range(2):
        try:
            if work():
                break
            return 1
        finally:
            rt.cudaFree(block)  # expect: unchecked-cleanup


def read_after_swallowed_exception(block):
    with contextlib.suppress(KeyError):
        (status,) = rt.cudaMemset(block, 0, 4)
        raise KeyError
    return status


def read_in_next_round(blocks):
    status = 0
    for block in blocks:
        if status:
            break
        (status,) = rt.cudaFree(block)


def read_in_loop_else(blocks):
    while blocks:
        (status,) = rt.cudaFree(blocks.pop())
    else:
        print(status)


def tuple_only_in_first_round(streams):
    result = rt.cudaDeviceSynchronize()
    for stream in streams:
        if result != 0:
            return
        (result,) = rt.cudaStreamSynchronize(stream)


def matched(event):
    match rt.cudaEventQuery(event)[0]:
        case rt.cudaError_t.cudaSuccess:
            return True
        case rt.cudaError_t.cudaErrorNotReady | 0:
            return False
        case _:
            raise RuntimeError


def matched_whole(size):
    match rt.cudaMalloc(size):
        case (0, block):
            return block
        case (status, _) if status > 1:
            rt.cudaDeviceReset()  # expect: unchecked-call


def comprehensions(blocks):
    [rt.cudaFree(block) for block in blocks if block]  # expect: unchecked-cleanup
    statuses = [rt.cudaFree(block) for block in blocks]
    by_block = {block: rt.cudaFree(block)[0] for block in blocks}
    return statuses, by_block, any(rt.cudaFree(block)[0] for block in blocks)


def comprehension_has_its_own_names(others):
    [rt.cudaFree(0) for rt in others]  # not analysed
    rt.cudaFree(0)  # expect: unchecked-cleanup


def walrus(stream):
    if (result := rt.cudaStreamSynchronize(stream)) != 0:  # expect: ineffective-check
        print(f"failed: {result}")
    if (status := rt.cudaStreamSynchronize(stream)[0]) != 0:
        print(status)


def short_circuit(block, wanted):
    wanted and rt.cudaMemset(block, 0, 4)  # expect: unchecked-call
    rt.cudaFree(block) if wanted else None  # expect: unchecked-cleanup


async def asynchronous(stream, lock, items):
    async with lock:
        rt.cudaStreamSynchronize(stream)  # expect: unchecked-call
    async for item in items:
        (status,) = rt.cudaFree(item)
        await lock.report(status)


def generator(stream):
    yield rt.cudaStreamSynchronize(stream)


def closure(stream):
    (status,) = rt.cudaStreamSynchronize(stream)
    return lambda: status


def assigned_from_inside(stream):
    status = 0

    def wait():
        nonlocal status
        (status,) = rt.cudaStreamSynchronize(stream)

    wait()
    return status


def by_reflection(stream):
    (status,) = rt.cudaStreamSynchronize(stream)
    return "{status}".format(**locals())
