"""Machine code made with LLVM: from a small subset of Python, or from IR that a caller builds."""
