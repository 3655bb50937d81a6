import torch

DEVICE = torch.cuda.current_device()
