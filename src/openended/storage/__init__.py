"""Atomic, versioned HDF5 files, checkpoints, and the workflow's result store."""
