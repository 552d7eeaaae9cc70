import os
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

FAKES = {
    "cargo": 'echo "nvcc=${NVCC-unset}"; printf "%s\\n" "${@:6}"',
    # Stands in for pip: it makes the folder that follows --target.
    "python3": 'while [ "$1" != --target ]; do shift; done; mkdir -p "$2"',
}


@pytest.mark.skipif(
    Path("/usr/local/cuda/bin/nvcc").exists() or Path("/usr/bin/nvcc").exists(),
    reason="the script would find the system's toolkit",
)
@pytest.mark.parametrize(("gpu", "toolkit"), [(True, False), (True, True), (False, False)])
def test_nvcc_is_fetched_only_for_a_gpu_without_a_toolkit(tmp_path, gpu, toolkit):
    programs = FAKES | {"nvidia-smi": f"exit {int(not gpu)}"} | ({"nvcc": ""} if toolkit else {})
    for name, body in programs.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{body}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.defpath}", "HOME": str(tmp_path)}
    command = [ROOT / "tools/hayago.sh", "match", "name=two words"]
    lines = subprocess.check_output(command, env=environment, text=True).splitlines()
    assert lines[1:] == ["match", "name=two words"]
    assert lines[0].endswith("/bin/nvcc" if gpu and not toolkit else "=unset")
