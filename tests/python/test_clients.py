"""The GUIs' own client code, against the binary."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from sgfmill import sgf

HERE = Path(__file__).parent


def test_sabaki_analyses_and_plays_a_game(binary):
    seen = json.loads(
        subprocess.check_output(["node", HERE.parent / "sabaki/game.js", binary], timeout=300)
    )
    assert re.match(r"info move \w+ visits \d+ winrate \d+ ", seen["reports"][0])
    assert re.match(r"info move \w+ visits \d+ .*winrate 0\.\d+ .*scoreLead", seen["reports"][1])
    played = [move for move in seen["moves"] if move != "resign"]
    assert len(played) > 100
    assert len(sgf.Sgf_game.from_string(seen["sgf"]).get_main_sequence()) == 2 + len(played)


def test_katrain_ponders_plays_and_analyses_a_game(binary, tmp_path):
    environment = os.environ | {"HOME": str(tmp_path), "KIVY_NO_CONSOLELOG": "1"}
    command = [sys.executable, HERE / "katrain_game.py", binary, "9"]
    seen = json.loads(
        subprocess.check_output(command, env=environment, timeout=300).splitlines()[-1]
    )
    assert seen["errors"] == []
    assert seen["reports"][0] is True and seen["reports"][-1] is False
    assert seen["result"] and seen["moves"] > 30 and seen["analysed"]
    assert isinstance(seen["points_lost"], float) and seen["candidates"] > 0
    assert seen["boards"] == [81, 82]
