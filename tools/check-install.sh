#!/usr/bin/env bash
# Installs the last commit in each way that a user can, with nvcc and without, outside the checkout
# and in a bare environment. Each copy must play a match and evaluate a position.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
nvcc=$("$checkout/tools/fetch-nvcc.sh")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Only what finds the tools and the registries is kept. The builds share their dependencies.
kept=("CARGO_TARGET_DIR=$work/target")
for name in $(compgen -e | grep -Ei '^(PATH|HOME|CARGO_HOME|RUSTUP_.*|PIP_.*|SSL_CERT_.*|.*_PROXY)$'); do
    kept+=("$name=${!name}")
done
bare() { env -i "${kept[@]}" "NVCC=$toolkit" "$@"; }

# The stand-in driver shows whether a copy has its kernels.
git clone --quiet "$checkout" source
NVCC=$nvcc make -sC source/tests/standin OUT="$work/driver"
echo '(;B[pd];W[dp])' >game.sgf
check() {
    env -i "$1" match visits=4 policy --games 2 --backend cpu | grep -F '2 games and'
    env -i LD_LIBRARY_PATH="$work/driver" "$1" eval game.sgf --json >reply 2>log
    grep -q '"policy"' reply
    grep -F "$([[ $toolkit ]] && echo 'hayago: cuda' || echo 'no CUDA kernels')" log
}

toolkit=
bare cargo package --quiet --no-verify --manifest-path source/Cargo.toml
mkdir package
tar -xzf target/package/hayago-*.crate -C package --strip-components 1

for toolkit in "" "$nvcc"; do
    root=$(mktemp -d -p "$work")
    echo "== a git URL, ${toolkit:+with }${toolkit:-without nvcc}"
    bare cargo install --quiet --locked --git "file://$checkout" hayago --root "$root/git"
    check "$root/git/bin/hayago"

    echo "== the packaged crate"
    bare cargo install --quiet --locked --path package --root "$root/crate"
    check "$root/crate/bin/hayago"

    echo "== the wheel"
    bare python3 -m venv "$root/venv"
    bare "$root/venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$root" ./source
    bare "$root/venv/bin/pip" install --quiet "$root"/hayago-*.whl
    check "$root/venv/bin/hayago"
    env -i "$root/venv/bin/python" -c \
        'import hayago; print(hayago.Model().evaluate([hayago.Position()])[1])'
done
echo "every install works"
