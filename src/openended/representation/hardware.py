"""The device, precision and chunk size with which a network runs, and its CPU threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch

from openended.base.jit import get_cpu_features
from openended.representation.architecture import Architecture
from openended.representation.settings import ModelSettings, Precision

# Values in the largest feature map of one chunk. A CPU thread is fastest if the map stays in its
# cache, and a GPU with as few launches as its memory allows.
_CPU_CHUNK_VALUES = 2**22
_GPU_CHUNK_VALUES = 2**28
_MAX_CHUNK_SIZE = 4096


def get_cuda_unavailable_reason() -> str:
    """Return why this PyTorch build cannot use a GPU here, or "" if it can."""
    if not torch.cuda.is_available():
        return f"PyTorch {torch.__version__} finds no GPU"
    major, minor = torch.cuda.get_device_capability()
    compiled = [int("".join(filter(str.isdigit, name))) for name in torch.cuda.get_arch_list()]
    if 10 * major + minor < min(compiled):
        return (
            f"the GPU has compute capability {major}.{minor}, and PyTorch {torch.__version__} "
            f"requires at least {min(compiled) / 10}"
        )
    return ""


def resolve_training_dtype(
    precision: Precision, model: ModelSettings, device: torch.device
) -> torch.dtype:
    """Return the dtype of the convolutions in training; "auto" never selects emulated bfloat16."""
    if precision != "auto":
        use_bfloat16 = precision == "bfloat16"
    elif model.contrastive:  # In bfloat16 its loss curve deviates from float32 by over 2%.
        use_bfloat16 = False
    elif device.type == "cuda":
        use_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:  # Only the float32 kernels of a CPU route images without regrouping them.
        use_bfloat16 = not model.tree and "+avx512bf16" in get_cpu_features()
    return torch.bfloat16 if use_bfloat16 else torch.float32


def compute_chunk_size(architecture: Architecture, device: torch.device) -> int:
    """Return the number of images per forward pass for `architecture` on `device`.

    The size is independent of the thread count, so floating-point rounding is too.
    """
    channels, rows, columns = architecture.image_shape
    value_count = max(architecture.channels // 4, channels) * rows * columns
    budget = _CPU_CHUNK_VALUES if device.type == "cpu" else _GPU_CHUNK_VALUES
    return min(max(1, budget // value_count), _MAX_CHUNK_SIZE)


def split_range(length: int, max_length: int) -> list[slice]:
    """Return consecutive slices of `max_length` that cover `length`; the last may be shorter."""
    return [slice(start, start + max_length) for start in range(0, length, max_length)]


def map_in_threads[T, R](
    function: Callable[[T], R], chunks: Sequence[T], threads: int
) -> Iterator[R]:
    """Yield ``function(chunk)`` in order. Idle threads block; OpenMP's would busy-wait."""
    if min(threads, len(chunks)) <= 1:
        yield from map(function, chunks)
    else:
        # A new thread starts with the default thread counts of OpenMP and MKL, not its parent's.
        with ThreadPoolExecutor(threads, "", torch.set_num_threads, (1,)) as executor:
            yield from executor.map(function, chunks)
