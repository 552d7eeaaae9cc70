"""The file from which a run resumes."""

import pickle
from pathlib import Path
from typing import Any

import torch

from hayago.training.files import replacing

FORMAT_VERSION = 2
State = dict[str, Any]


def save(path: Path, state: State) -> None:
    with replacing(path) as temporary:
        torch.save({"format_version": FORMAT_VERSION, **state}, temporary)


def _from_format_1(state: State) -> State:
    """Format 1 knew only `train`, and its value head had no `emphasis`."""
    old, network, groups = state["recipe"], state["network"], state["optimisers"][1]["param_groups"]
    shape = [old.pop("filters"), old.pop("layers"), True, old.pop("value_head")]
    first, added = sum(len(group["params"]) for group in groups), []
    for index, part in enumerate(("weight", "bias") if shape[3] else ()):
        network[f"value.emphasis.{part}"] = torch.zeros_like(network[f"value.plane.{part}"])
        added.append(first + index)
    groups.append(groups[-1] | {"params": added})
    recipe = old | {"stage": "train", "shape": shape, "optimiser": "muon", "details": {}}
    return state | {
        "recipe": recipe,
        "history": [],
        "stage": {},
        "samples": state["steps"] * old["batch"],
    }


def load(path: Path) -> State | None:
    """The state in today's format, or `None` if there is no such file."""
    if not path.exists():
        return None
    try:
        state: State = torch.load(path, map_location="cpu")
    except (EOFError, RuntimeError, pickle.UnpicklingError) as error:
        raise ValueError(f"{path} is not a checkpoint") from error
    version = state.get("format_version")
    if version not in (1, FORMAT_VERSION):
        raise ValueError(f"{path} has checkpoint format {version}; expected 1 to {FORMAT_VERSION}")
    return _from_format_1(state) if version == 1 else state
