from pathlib import Path

KERNELS = Path(__file__).parents[2] / "csrc" / "ops" / "k.cu"
TEXT = KERNELS.read_text()
