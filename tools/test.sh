#!/usr/bin/env bash
# Installs what the tests need, then runs every check. It needs no GPU.
set -euo pipefail
cd "$(dirname "$0")/.."

export PATH=$PATH:/usr/games
missing=()
for program in chromium curl gnugo g++ make; do
    command -v "$program" >/dev/null || missing+=("$program")
done
if ((${#missing[@]})); then
    command -v apt-get >/dev/null || { echo "please install ${missing[*]}" >&2; exit 1; }
    as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -q
    "${as_root[@]}" apt-get install -qy "${missing[@]}"
fi

venv="${XDG_CACHE_HOME:-$HOME/.cache}/hayago/venv"
[[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
# shellcheck disable=SC1091
source "$venv/bin/activate"
pip install --quiet --disable-pip-version-check -r tools/requirements-dev.txt
npm install --prefix tests/sabaki --engine-strict --ignore-scripts --no-package-lock --no-audit --no-fund

cargo fmt --check
rustfmt --check --edition 2024 fuzz/parsers.rs
ruff format --check
ruff check
mypy

NVCC=$(tools/fetch-nvcc.sh)
export NVCC

# A build without nvcc must still play, and must tell the owner of a GPU why it is idle.
driver=$PWD/target/tmp/standin/cpu-only
make -sC tests/standin OUT="$driver"
log=$(NVCC='' LD_LIBRARY_PATH=$driver cargo run --locked -- match policy random --games 2 2>&1) ||
    { echo "$log"; exit 1; }
grep "this build has no CUDA kernels" <<<"$log"

cargo clippy --locked --all-targets --all-features -- -D warnings
maturin develop --locked --quiet
cargo test --locked
pytest -q
