import os

import quiet
import torch


def serve():
    if os.fork() == 0:
        torch.cuda.set_device(0)
