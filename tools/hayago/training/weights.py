"""The engine's weights file, as `docs/weights.md` describes it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from hayago.training.files import replacing
from hayago.training.model import Network, Shape

HEADER = {"format": "hayago", "format_version": "2", "input_encoding": "alphago-49"}
READABLE = (HEADER, HEADER | {"format_version": "1"})
PARTS = ("weight", "bias")


def write(path: Path, network: Network, scales: Sequence[Tensor], notes: Mapping[str, str]) -> None:
    """Writes fp16 weights, each layer's int8 activation scales, and `notes` in the header."""
    tensors = {name: p for name, p in network.state_dict().items() if not name.endswith(".matrix")}
    for index, layer in enumerate(network.convolutions):
        tensors[f"tower.{index}.weight"] = layer.kernel().detach()
    for part in PARTS if network.value else ():
        ownership = tensors[f"value.ownership.{part}"] = tensors[f"value.plane.{part}"]
        tensors[f"value.plane.{part}"] = ownership + tensors.pop(f"value.emphasis.{part}")
    tensors = {name: tensor.cpu().half().contiguous() for name, tensor in tensors.items()}
    tensors |= {f"tower.{index}.scale": scale.cpu() for index, scale in enumerate(scales)}
    with replacing(path) as temporary:
        temporary.write_bytes(save(tensors, {**notes, **HEADER}))


def _load(path: Path) -> dict[str, Tensor]:
    try:
        with safe_open(path, "pt") as file:
            names, notes = file.keys(), file.metadata() or {}
            tensors = {name: file.get_tensor(name).float() for name in names}
    except SafetensorError as error:
        raise ValueError(f"{path} is not a weights file: {error}") from error
    header = {key: notes.get(key) for key in HEADER}
    if header not in READABLE:
        raise ValueError(f"{path}: expected {HEADER}, but found {header}")
    return tensors


def read(path: Path) -> Network:
    """Reads a file that `write` made, in this release or an earlier one."""
    tensors = {name: p for name, p in _load(path).items() if not name.endswith(".scale")}
    layers = sum(name.startswith("tower.") and name.endswith(".bias") for name in tensors)
    heads = ("policy.weight" in tensors, "value.plane.weight" in tensors)
    try:
        network = Network(Shape(len(tensors["tower.0.bias"]), layers, *heads))
        for index in range(layers):
            kernel = tensors.pop(f"tower.{index}.weight")
            tensors[f"tower.{index}.matrix"] = kernel.permute(0, 2, 3, 1).flatten(1)
        for part in PARTS if network.value else ():
            plane = tensors[f"value.plane.{part}"]
            ownership = tensors.pop(f"value.ownership.{part}", plane)
            tensors[f"value.plane.{part}"] = ownership
            tensors[f"value.emphasis.{part}"] = plane - ownership
        network.load_state_dict(tensors)
    except (KeyError, RuntimeError) as error:
        raise ValueError(f"{path} cannot be trained: {error}") from error
    return network
