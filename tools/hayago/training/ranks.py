"""This process's place among those that `torchrun` has started, if it has."""

import os
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist

# PyTorch would import this after `join`, and its default arguments would then keep the group alive.
# The group's threads would outlive `leave`, and now and then abort the process as it exits.
import torch.distributed.nn
from torch import nn
from torch.nn.parallel import DistributedDataParallel

RANK = int(os.environ.get("RANK", 0))
COUNT = int(os.environ.get("WORLD_SIZE", 1))
# The one that keeps the time and the files.
IS_FIRST = RANK == 0


def choose_gpu() -> None:
    """The engine uses every GPU that it sees, so each process is shown only its own.

    This must come before anything asks CUDA what there is.
    """
    if COUNT > 1:
        local, visible = (
            int(os.environ.get("LOCAL_RANK", 0)),
            os.environ.get("CUDA_VISIBLE_DEVICES"),
        )
        own = [str(local)] if visible is None else visible.split(",")[local : local + 1]
        os.environ["CUDA_VISIBLE_DEVICES"] = "".join(own)


def join() -> torch.device:
    """Meets the other processes, and returns this one's device."""
    if COUNT > 1 and not dist.is_initialized():
        dist.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
    torch.backends.cudnn.benchmark = True
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def leave() -> None:
    if dist.is_initialized():
        dist.destroy_process_group()


def from_first(make: Callable[[], Any]) -> Any:
    """What `make` returns in the first process, in all of them."""
    box = [make() if IS_FIRST else None]
    if COUNT > 1:
        dist.broadcast_object_list(box, device=torch.device("cpu"))
    return box[0]


def from_all(own: Any) -> list[Any]:
    """Waits for every process, and returns what each has given."""
    everyone = [own] * COUNT
    if COUNT > 1:
        dist.all_gather_object(everyone, own)
    return everyone


def averaging(network: nn.Module) -> nn.Module:
    """`network`, with the first process's weights and the mean of every process's gradients."""
    return DistributedDataParallel(network, static_graph=True) if COUNT > 1 else network
