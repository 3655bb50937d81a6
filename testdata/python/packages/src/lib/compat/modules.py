try:
    from cuda.bindings import runtime as cudart
except ImportError:
    from cuda import cudart
