#!/usr/bin/env bash
# Prints the path of a pinned nvcc, after fetching NVIDIA's own wheels into the cache if need be.
set -euo pipefail

toolkit="${XDG_CACHE_HOME:-$HOME/.cache}/hayago/cuda-13.0.88"
if [[ ! -d $toolkit ]]; then
    echo "hayago: fetching nvcc 13.0 into $toolkit" >&2
    mkdir -p "$(dirname "$toolkit")"
    partial=$(mktemp -d "$toolkit.XXXXXX")
    trap 'rm -rf "$partial"' EXIT
    # All are pinned together: a newer nvvm makes PTX that this ptxas rejects.
    python3 -m pip install --quiet --disable-pip-version-check --only-binary=:all: --no-deps \
        --target "$partial/wheels" \
        nvidia-cuda-nvcc==13.0.88 nvidia-nvvm==13.0.88 nvidia-cuda-crt==13.0.88 \
        nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85 \
        nvidia-cuda-cuobjdump==13.2.86 nvidia-cuda-nvdisasm==13.2.86 >&2
    mv "$partial/wheels" "$toolkit"
fi
echo "$toolkit/nvidia/cu13/bin/nvcc"
