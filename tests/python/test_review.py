import json
import shutil
import subprocess
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright
from sgfmill import sgf

NAME = "</script><b id=x>碁 ] \\ /* script */"
COMMENT = '<!-- <script>alert(1)</script>\n"report": null & <img src=x>'
# Black's seventh move throws a corner of the board away, and so does the ninth.
MOVES = ["pd", "dp", "pp", "dd", "fc", "cf", "aa", "qn", "ss", "nq", "qo", "pn"]


@pytest.fixture(scope="module")
def review(binary, tmp_path_factory):
    folder, game = tmp_path_factory.mktemp("review"), sgf.Sgf_game(19)
    game.get_root().set("PB", NAME)
    for number, move in enumerate(MOVES):
        game.extend_main_sequence().set_raw("BW"[number % 2], move.encode())
    game.get_main_sequence()[2].set("C", COMMENT)
    (folder / "game.sgf").write_bytes(game.serialise())
    command = [
        binary,
        "review",
        "game.sgf",
        "-o",
        "page.html",
        "--sgf=notes.sgf",
        "--visits=48",
        "--json",
    ]
    return SimpleNamespace(
        folder=folder, report=json.loads(subprocess.check_output(command, cwd=folder))
    )


@pytest.fixture
def page(review):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, trouble = browser.new_page(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog))
        page.goto((review.folder / "page.html").as_uri())
        yield page
        assert page.evaluate("performance.getEntriesByType('resource').length") == 0
        browser.close()
    assert trouble == []


def test_thrown_away_moves_are_the_largest_mistakes(review):
    assert {gap["turn"] for gap in review.report["mistakes"][:2]} == {6, 8}
    for gap in review.report["blind_spots"]:
        turn = review.report["turns"][gap["turn"]]
        assert turn["instinct"]["prior"] > turn["choices"][0]["prior"]


def test_the_sgf_keeps_the_game_and_branches_at_each_mistake(review):
    game = sgf.Sgf_game.from_bytes((review.folder / "notes.sgf").read_bytes())
    nodes = game.get_main_sequence()
    assert [node.get_raw_move()[1].decode() for node in nodes[1:]] == MOVES
    assert game.get_player_name("b") == NAME
    assert nodes[2].get("C").startswith(COMMENT) and "Black A19 loses" in nodes[7].get("C")
    branches = {turn for turn, node in enumerate(nodes) if len(node) == 2}
    assert branches == {gap["turn"] for gap in review.report["mistakes"]}
    assert nodes[6][1].get_move()[0] == "b"


def test_the_keyboard_steps_through_the_game_and_text_stays_text(page):
    assert page.text_content("#black") == NAME
    for key, stones in [("End", 12), ("ArrowUp", 2), ("ArrowRight", 3), ("ArrowLeft", 2)]:
        page.keyboard.press(key)
        assert page.locator("#board .piece").count() == stones
    assert page.text_content("#comment") == COMMENT
    assert page.locator("#x, img").count() == 0
    page.keyboard.press("3")
    assert page.locator("#board rect").count() == 361


def test_a_mistake_shows_its_variation(page, review):
    turn = review.report["mistakes"][0]["turn"]
    page.click("#mistakes tbody tr")
    assert page.text_content("#number") == f"{turn} / 12"
    variation = review.report["turns"][turn]["choices"][0]["variation"]
    assert page.locator("#board .piece").count() == turn + len(set(variation) - {"pass"})


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_fits_its_window(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("#board").bounding_box()["width"] > 320


def test_the_figure_is_well_formed_svg(binary, review):
    command = [binary, "eval", "game.sgf", "--view=figure", "--visits=16", "--svg=figure.svg"]
    subprocess.run(command, cwd=review.folder, check=True, capture_output=True)
    assert len(ElementTree.parse(review.folder / "figure.svg").findall("{*}g")) == 6
