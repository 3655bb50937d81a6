import multiprocessing
import os

from cuda.bindings import driver


def start():
    if driver.cuInit(0)[0]:
        raise RuntimeError


def idle():
    print("no CUDA here")


def by_hand():
    start()
    if os.fork() == 0:  # expect: fork-after-init
        start()


def replaced_child():
    start()
    if not os.fork():
        os.execv("/bin/true", ["true"])
    start()


def through_variables():
    start()
    context = multiprocessing.get_context("fork")
    worker = context.Process(target=start)
    worker.start()  # expect: fork-after-init


def before_cuda():
    multiprocessing.get_context("fork").Process(target=start).start()
    start()


def child_without_cuda():
    start()
    multiprocessing.get_context("fork").Process(target=idle).start()


def default_method_depends_on_the_version():
    start()
    multiprocessing.Process(target=start).start()
