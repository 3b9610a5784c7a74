"""A pretrained image model of the `transformers` library as a descriptor."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from openended.base.errors import InputError
from openended.base.extras import require_extra
from openended.base.runtime import Device
from openended.representation.hardware import get_cuda_unavailable_reason
from openended.representation.torch_state import isolate_torch_state

_RGB_CHANNELS = 3


class HubEncoder:
    """Maps (n, [channels,] rows, columns) patterns to the model's pooled embeddings.

    Args:
        name: A model on the Hugging Face Hub, or a local directory. Its own code is never run.

    Raises:
        InputError: `transformers` is not installed, or `name` is not an available image model.
    """

    def __init__(self, name: str, device: Device) -> None:
        require_extra("transformers", "pretrained", f"goal_space: hf:{name}")
        from transformers import AutoImageProcessor, AutoModel

        source = str(Path(name).expanduser()) if name.startswith("~") else name
        try:
            self._processor = AutoImageProcessor.from_pretrained(source, trust_remote_code=False)
            model, loading = AutoModel.from_pretrained(
                source, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"goal_space: cannot load hf:{name} as an image model: {error}"
            ) from None
        # A classification checkpoint may lack the pooling layer, which is then random.
        self._random_weights = set(loading["missing_keys"])
        if others := sorted(key for key in self._random_weights if "pooler" not in key):
            raise InputError(
                f"goal_space: the checkpoint of hf:{name} is missing {len(others)} weight tensors, "
                f"including {others[0]}"
            )
        self._model = getattr(model, "vision_model", model).to(_resolve_device(device)).eval()
        # A center crop would discard the borders of a pattern, so it is resized to that size.
        self._options: dict[str, Any] = {}
        if getattr(self._processor, "do_center_crop", False):
            self._options = {"do_center_crop": False, "size": dict(self._processor.crop_size)}

    @isolate_torch_state()
    @torch.no_grad()
    def __call__(self, patterns: np.ndarray) -> np.ndarray:
        # One image at a time bounds the memory, and makes a point independent of its batch.
        return np.array([self._embed_image(_convert_to_rgb(pattern)) for pattern in patterns])

    def fingerprint(self) -> Any:
        """Return the weights and the preprocessing, which identify the model's revision."""
        state = self._model.state_dict()
        weights = [state[key] for key in sorted(state.keys() - self._random_weights)]
        return [weights, self._processor.to_json_string()]

    def _embed_image(self, image: np.ndarray) -> np.ndarray:
        inputs = self._processor(
            image, input_data_format="channels_first", return_tensors="pt", **self._options
        )
        outputs = self._model(**inputs.to(self._model.device))
        embedding = None if self._random_weights else outputs.get("pooler_output")
        if embedding is None:
            hidden = outputs.last_hidden_state
            embedding = hidden.mean(dim=(2, 3) if hidden.ndim == 4 else 1)
        return np.asarray(embedding.flatten().cpu())


def _resolve_device(device: Device) -> str:
    reason = get_cuda_unavailable_reason()
    if reason and device == "cuda":
        raise InputError(f"device: got 'cuda', but {reason}; use 'cpu' or 'auto'")
    return "cpu" if reason or device == "cpu" else "cuda"


def _convert_to_rgb(pattern: np.ndarray) -> np.ndarray:
    """Return a (3, rows, columns) uint8 image. One channel is gray; two are red and green."""
    channels = np.array(pattern, ndmin=3)
    if len(channels) > _RGB_CHANNELS:
        raise InputError(f"goal_space: an image model takes 1 to 3 channels, got {len(channels)}")
    image = np.zeros((_RGB_CHANNELS, *channels.shape[1:]), dtype=np.uint8)
    image[: len(channels) if len(channels) > 1 else None] = np.round(255 * channels)
    return image
