"""LLVM IR for plans."""
