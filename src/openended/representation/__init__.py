"""Learned goal spaces: VAEs, contrastive encoders and the HOLMES tree.

**Networks.** An encoder is 4x4 convolutions of stride 2 down to 4 to 7 cells a side, then three
dense layers, and the decoder mirrors it. The shorter side of a pattern must therefore be 4, 5, 6 or
7 times a power of two, from 16 to 1024. At 256x256 a HOLMES module has 86,225 parameters, a child's
connections 4,673, and the monolithic VAE 2,258,657.

**Losses.** Reconstruction is binary cross-entropy summed over the cells. TripletCLR uses a hinge on
cosine distances with margin 1. SimCLR uses NT-Xent at temperature 0.1, and its goal space lies
before the projection head. A user's loss is called as ``loss(images, logits, mean, log_variance)``
in a VAE, and as ``loss(first, second)`` with the codes of two views in a contrastive model. A
user's encoder runs in evaluation mode, so that training resumes exactly.

**Training.** An epoch is n draws with replacement from n patterns. Augmented draws are floored to
8 bits, and Adam keeps its state between stages. Pretraining instead makes shuffled passes, with
rolls and rotations of ±40° at probability 0.3, flips at 0.2, and no zoom.

**Lateral connections** transform a parent's activation and add it to the child's, and no gradient
reaches the parent. At 256x256, ``lf`` follows convolution 3 and ``lfi`` transposed convolution 3;
both are 1x1 convolutions with ReLU. ``gfi`` is a dense layer with ReLU after the decoder's first
layer, and ``recon`` is one weight on the logits. Ancestors sample their latents only in training.

**Splits.** A leaf's boundary comes from 2-means on its min-max scaled latents, started from the
best and the worst reconstructed fifth of its patterns. If the latents do not form two clusters, the
leaf is tested again at the next epoch. A child copies its parent's convolutions before ``lf``.

**Execution.** Each image uses the weights of its own module, so a batch takes one pass per tree
level: Numba or oneDNN kernels on a CPU, and one CUDA graph of Triton kernels on a GPU. Results
depend neither on the number of threads nor on PyTorch's global settings. Weights, Adam, dense
layers, losses and encodings are always float32. Bfloat16 convolutions changed the VAEs' loss curves
by at most 0.5% and SimCLR's by 2.2% (``python -m benchmarks.precision`` with release 0.1.0), so
contrastive encoders do not use them by default. To avoid slow denormal numbers on a CPU, weights
below 1e-10 are zeroed every 32 steps, and a cell's probability is at least 8e-10.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
