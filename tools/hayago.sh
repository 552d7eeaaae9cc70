#!/usr/bin/env bash
# Builds and runs hayago. On a machine with an NVIDIA driver and no toolkit it fetches nvcc first.
set -euo pipefail
tools=$(dirname "${BASH_SOURCE[0]}")

has_toolkit() {
    [[ -n ${NVCC+set} ]] || command -v nvcc >/dev/null ||
        [[ -x ${CUDA_HOME:-}/bin/nvcc || -x ${CUDA_PATH:-}/bin/nvcc || -x /usr/local/cuda/bin/nvcc ]]
}

if ! has_toolkit && nvidia-smi -L >/dev/null 2>&1; then
    if nvcc=$("$tools/fetch-nvcc.sh"); then
        export NVCC=$nvcc
    else
        echo "hayago: could not fetch nvcc, which needs python3 with pip; building for the CPU" >&2
    fi
fi
exec cargo run --release --manifest-path "$tools/../Cargo.toml" -- "$@"
