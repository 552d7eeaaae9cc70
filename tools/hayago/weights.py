"""The engine's weights file, as `docs/weights.md` describes it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from hayago.files import replacing
from hayago.model import Network

HEADER = {"format": "hayago", "format_version": "1", "input_encoding": "alphago-49"}


def _tensors(network: Network) -> dict[str, Tensor]:
    """Views of the parameters, under the file's names and in its shapes."""
    tensors = {name: p for name, p in network.state_dict().items() if not name.endswith(".matrix")}
    for index, layer in enumerate(network.convolutions):
        tensors[f"tower.{index}.weight"] = layer.kernel().detach()
    return tensors


def write(path: Path, network: Network, scales: Sequence[Tensor], notes: Mapping[str, str]) -> None:
    """Writes fp16 weights, each layer's int8 activation scales, and `notes` in the header."""
    tensors = {name: tensor.cpu().half().contiguous() for name, tensor in _tensors(network).items()}
    tensors |= {f"tower.{index}.scale": scale.cpu() for index, scale in enumerate(scales)}
    with replacing(path) as temporary:
        temporary.write_bytes(save(tensors, {**notes, **HEADER}))


def read(path: Path) -> Network:
    """Reads a file that `write` made."""
    with safe_open(path, "pt") as file:
        header = {key: (file.metadata() or {}).get(key) for key in HEADER}
        if header != HEADER:
            raise ValueError(f"{path}: expected {HEADER}, but found {header}")
        names = file.keys()
        network = Network(
            filters=len(file.get_tensor("tower.0.bias")),
            layers=sum(name.startswith("tower.") and name.endswith(".bias") for name in names),
            policy="policy.weight" in names,
            value="value.plane.weight" in names,
        )
        with torch.no_grad():
            for name, tensor in _tensors(network).items():
                tensor.copy_(file.get_tensor(name))
    return network
