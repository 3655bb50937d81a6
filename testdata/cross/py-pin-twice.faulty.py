import torch


def pin(tensor):
    torch.cuda.cudart().cudaHostRegister(tensor.data_ptr(), tensor.nbytes, 0)  # expect: unchecked-call


tensor = torch.zeros(1024)
pin(tensor)
pin(tensor)
if torch.cuda.cudart().cudaHostUnregister(tensor.data_ptr()) != 0:
    raise SystemExit("the tensor was not pinned")
