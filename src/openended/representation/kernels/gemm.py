"""Routed float32 layers on a CPU, as matrix products whose operands are read through offset tables.

The tables (see `layouts`) replace an im2col copy. One image is processed at a time, so
its zero-padded input and its output stay in cache, and a batch need not be grouped by module.
"""

import numpy as np
from numpy.typing import NDArray

from openended.base.jit import compile_kernel, jit_function, jit_inline
from openended.representation.kernels.products import (
    Floats,
    Offsets,
    add_dense_product,
    add_sparse_product,
)

type Integers = NDArray[np.int64]


@jit_inline
def _copy_values(source: Floats, target: Floats) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@jit_function
def _copy_rows(image: Floats, target: Floats, starts: Offsets) -> None:
    for row in range(len(starts)):
        _copy_values(image[row], target[starts[row] :])


@jit_inline
def _scatter_products(products: Floats, target: Floats, rows: Offsets, groups: Offsets) -> None:
    """Add group j of 4 values in row i to ``target[rows[i] + groups[j]:]``; zero `products`."""
    for group in range(len(groups)):
        source, shifted = products[4 * group :], target[groups[group] :]
        for row in range(len(rows)):
            start, offset = np.uint64(4 * len(groups) * row), rows[row]
            for lane in range(4):
                shifted[offset + np.uint64(lane)] += source[start + np.uint64(lane)]
    for index in range(len(products)):
        products[index] = 0


@compile_kernel(_nrt=False)
def apply_routed_layer(
    inputs: Floats,
    weights: Floats,
    weight_stride: int,
    biases: Floats,
    module_indices: Integers,
    relu: bool,
    gates: Floats,
    residuals: Floats,
    outputs: Floats,
    source: Floats,
    factors: Floats,
    products: Floats,
    initial: Floats,
    target: Floats,
    input_starts: Offsets,
    source_rows: Offsets,
    source_columns: Offsets,
    weight_offsets: NDArray[np.int32],
    product_rows: Offsets,
    product_columns: Offsets,
    target_rows: Offsets,
    target_columns: Offsets,
    output_starts: Offsets,
    channel_count: int,
    is_sparse: bool,
) -> None:
    """Fill `outputs` (n, rows, row length) from `inputs`, as `layouts.Layout` describes.

    Module m's weight starts at ``weights[m * weight_stride]``.
    `biases`, `gates` and `residuals` are empty if absent. The arguments from `source` to `target`
    are zero-filled work arrays, and the rest are the fields of the layout.
    """
    for module in range(max(module_indices) + 1):
        is_packed = False
        for image in range(len(inputs)):
            if module_indices[image] != module:
                continue
            if not is_packed:
                is_packed, weight = True, weights[module * weight_stride :]
                for index in range(len(factors)):
                    offset = weight_offsets[index]
                    factors[index] = weight[np.uint64(offset)] if offset >= 0 else 0
                if len(biases):
                    _copy_values(biases[module], initial)
                    filled = channel_count
                    while filled < len(initial):
                        _copy_values(
                            initial[: min(filled, len(initial) - filled)], initial[filled:]
                        )
                        filled *= 2

            _copy_rows(inputs[image], source, input_starts)
            _copy_values(initial, target)
            if is_sparse:
                add_sparse_product(
                    source, source_rows, source_columns, factors,
                    target, target_rows, target_columns,
                )  # fmt: skip
            elif len(products):
                add_dense_product(
                    source, source_rows, source_columns, factors,
                    products, product_rows, product_columns,
                )  # fmt: skip
                _scatter_products(products, target, target_rows, target_columns)
            else:
                add_dense_product(
                    source, source_rows, source_columns, factors,
                    target, target_rows, target_columns,
                )  # fmt: skip

            floor = np.float32(0 if relu else -np.inf)
            for row in range(len(output_starts)):
                output, result = outputs[image, row], target[output_starts[row] :]
                if len(gates):
                    gate = gates[image, row]
                    for index in range(len(output)):
                        value = result[index]
                        output[index] = value if gate[index] > 0 else np.float32(0)
                else:
                    for index in range(len(output)):
                        output[index] = floor if result[index] < floor else result[index]
                if len(residuals):
                    residual = residuals[image, row]
                    for index in range(len(output)):
                        output[index] += residual[index]

    if len(residuals):
        for image in range(len(inputs)):
            if module_indices[image] < 0:
                _copy_values(inputs[image, 0], outputs[image, 0])


@compile_kernel(_nrt=False)
def add_weight_gradients(
    fine: Floats,
    coarse: Floats,
    module_indices: Integers,
    gradients: Floats,
    source: Floats,
    input_starts: Offsets,
    pixel_offsets: Offsets,
    tap_offsets: Offsets,
    gradient_rows: Offsets,
    gradient_columns: Offsets,
) -> None:
    """Add each image's ``patches.T @ coarse`` to its module's row of `gradients`.

    `coarse` is (n, pixels x channels), with the channels padded to a multiple of `PACK_WIDTH`.
    """
    for image in range(len(fine)):
        _copy_rows(fine[image], source, input_starts)
        add_dense_product(
            source, tap_offsets, pixel_offsets, coarse[image],
            gradients[module_indices[image]], gradient_rows, gradient_columns,
        )  # fmt: skip
