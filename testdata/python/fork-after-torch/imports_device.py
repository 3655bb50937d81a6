import os

import device
import torch


def serve():
    if os.fork() == 0:  # expect: fork-after-init
        torch.cuda.set_device(0)
