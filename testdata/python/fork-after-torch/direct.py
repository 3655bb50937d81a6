import multiprocessing
import os

import torch


def work():
    torch.zeros(4, device="cuda:0")


def after_a_tensor(model):
    model.to("cuda")
    if os.fork() == 0:  # expect: fork-after-init
        work()


def after_a_query():
    torch.cuda.get_device_name(0)
    multiprocessing.get_context("fork").Process(target=work).start()  # expect: fork-after-init


def before_any():
    torch.cuda.device_count()
    torch.zeros(4, device="cpu")
    if os.fork() == 0:
        work()


def child_stays_on_the_host():
    torch.cuda.init()
    if os.fork() == 0:
        torch.zeros(4)
