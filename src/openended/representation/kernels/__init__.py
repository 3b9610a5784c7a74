"""The back ends of the routed layers: `cpu` (Numba, oneDNN, OpenCV) and `cuda` (Triton)."""
