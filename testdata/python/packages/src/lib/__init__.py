from .gpu import *
