class Runtime:
    def cudaSetDevice(self, device):
        raise NotImplementedError


cudart = Runtime()
