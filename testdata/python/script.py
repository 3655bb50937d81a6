import multiprocessing

from cuda.bindings.driver import *


def work():
    return cuInit(0)


if __name__ == "__main__":
    multiprocessing.set_start_method("fork")
    (status,) = cuInit(0)  # expect: unread-status
    multiprocessing.Process(target=work).start()  # expect: fork-after-init
