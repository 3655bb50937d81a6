from ..compat.modules import cudart
from .memory import release
