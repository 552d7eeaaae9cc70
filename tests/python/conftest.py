import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def binary():
    subprocess.run(["cargo", "build", "--quiet"], cwd=ROOT, check=True)
    return ROOT / "target/debug/hayago"


@pytest.fixture(scope="session")
def play(binary, tmp_path_factory):
    def run(*arguments):
        folder = tmp_path_factory.mktemp("match")
        subprocess.run([binary, "match", "--backend=cpu", "--out", folder, *arguments], check=True)
        return sorted(folder.glob("*.sgf"))

    return run


@pytest.fixture(scope="session")
def games(play):
    return play("policy", "policy", "--games=4", "--max-moves=200")
