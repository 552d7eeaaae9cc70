//! SGF as servers and editors write it, through every command that reads it.

use std::fs;

use hayago::{
    go::{Color, Game, Size},
    sgf,
};

use crate::support::binary::{Run, converse, hayago};

fn stones(game: &Game) -> String {
    let (position, size) = (game.position(), game.position().size());
    let names =
        |color| position.stones(color).iter().map(|at| at.name(size)).collect::<Vec<_>>().join(" ");
    format!("{} / {}", names(Color::Black), names(Color::White))
}

fn encoded(label: &str, name: &str) -> Vec<u8> {
    let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap();
    encoding.encode(&format!("(;CA[{label}]PB[{name}];B[pd];W[dp])")).0.into()
}

fn kinds() -> Vec<(&'static str, Vec<u8>)> {
    let texts = [
        (
            "a byte-order mark, CRLF and blank lines",
            "\u{feff}\r\n(;SZ[19]\r\n\r\n;B[pd]\r\n;W[dp])\r\n\r\n",
        ),
        ("capital points", "(;B[PD];W[DP])"),
        ("prose first", "From: a reader (with a game)\n\n(;B[pd];W[dp])"),
        ("no first semicolon", "(SZ[19];B[pd];W[dp])"),
        ("FF[1]'s long names", "(;GaMe[1]SiZe[19];Black[pd];White[dp])"),
        ("the size after the points", "(;AB[pd]AW[dp]SZ[19])"),
        ("repeated lists", "(;AB[pd]AW[aa]AW[dp];AE[aa])"),
        ("a compressed list", "(;AB[od:qd]AW[dp];AE[od][qd])"),
        ("a set-up in the middle", "(;B[pd];W[aa];AE[aa];W[dp])"),
        ("each move nested", "(;SZ[19](;B[pd](;W[dp])))"),
        ("variations", "(;B[pd](;W[dp])(;W[dd];B[aa]))"),
        ("passes of both kinds", "(;B[pd];W[tt];B[];W[dp])"),
        ("escapes and brackets in a comment", "(;C[a \\] (;B[aa\\]) \\\\];B[pd];W[dp])"),
        ("an empty komi, and a handicap of one", "(;KM[]HA[1];B[pd];W[dp])"),
        ("Fox's komi", "(;KM[375];B[pd];W[dp])"),
        ("an extra bracket", "(;B[pd];W[dp]))"),
        ("a collection", "(;B[pd];W[dp])(;B[aa])"),
        ("an unknown label", "(;CA[no such];B[pd];W[dp])"),
    ];
    let utf16 = "\u{feff}(;PB[碁];B[pd];W[dp])".encode_utf16().flat_map(u16::to_le_bytes).collect();
    // In the first three, a character's second byte is a backslash or a closing bracket.
    let bytes = [
        ("Shift-JIS", encoded("Shift_JIS", "十表")),
        ("Big5", encoded("Big5", "許功")),
        ("GBK", encoded("GB2312", "乚")),
        ("EUC-KR", encoded("EUC-KR", "이세돌")),
        ("UTF-16", utf16),
        ("a wrong label", b"(;CA[UTF-8]PB[\xc0\xcc\xbc\xbc];B[pd];W[dp])".into()),
        ("no label", b"(;PB[\xbf\xc2\xbd\xe0];B[pd];W[dp])".into()),
    ];
    texts.into_iter().map(|(kind, text)| (kind, text.into())).chain(bytes).collect()
}

#[test]
fn every_kind_of_file_gives_the_same_stones_in_every_command() {
    let folder = tempfile::tempdir().unwrap();
    let (path, page) = (folder.path().join("a game.sgf"), folder.path().join("page.html"));
    for (kind, bytes) in kinds() {
        fs::write(&path, &bytes).unwrap();
        let game =
            sgf::read_first(&path).unwrap().game_before(None, &Game::new(Size::FULL)).unwrap();
        assert_eq!(stones(&game), "Q16 / D4", "{kind}");
        let commands = format!("loadsgf {} / list_stones b / list_stones w", path.display());
        assert_eq!(converse(&mut hayago("gtp"), &commands), ["=", "= Q16", "= D4"], "{kind}");
        let planes = hayago("eval --planes").arg(&path).json()["planes"].clone();
        let is_stone = |at: &usize| planes[at].as_u64().unwrap() & 3 != 0;
        assert_eq!((0..361).filter(is_stone).collect::<Vec<_>>(), [72, 288], "{kind}");
        let review = hayago("review --visits 1 -o").arg(&page).arg(&path).json();
        let board = review["turns"].as_array().unwrap().last().unwrap()["board"].as_str().unwrap();
        assert_eq!(
            board.match_indices(['X', 'O']).collect::<Vec<_>>(),
            [(72, "X"), (288, "O")],
            "{kind}"
        );
    }
}

#[test]
fn a_bad_game_in_a_folder_or_a_collection_is_named_and_stops_no_other() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("inner")).unwrap();
    for (name, text) in [
        ("inner/GAME.SGF", "(;B[pd];W[dp])"),
        ("many.sgf", "(;B[aa];W[aa])(;B[dd];W[pp];B[cc])(;B[zz])"),
        ("empty.sgf", ""),
        ("notes.txt", "(;B[aa])"),
        ("._many.sgf", "\0"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    for command in ["accuracy", "match random random --games 2 --max-moves 6 --book"] {
        let log = hayago(command).arg(folder.path()).succeeds().stderr;
        assert_eq!(log.matches("skipped").count(), 3, "{log}");
        assert!(
            log.contains("many.sgf, game 1: move 2 (W A19) is illegal")
                && log.contains("empty.sgf")
        );
    }
    assert_eq!(hayago("accuracy").arg(folder.path()).json()["positions"], 5);
    let many = folder.path().join("many.sgf");
    assert_eq!(hayago("eval --game 2").arg(&many).json()["to_move"], "W");
    hayago("eval --game 4").arg(&many).fails_with("it has no game 4");
    hayago("review -o /dev/null").arg(&many).fails_with("many.sgf: move 2 (W A19) is illegal");
}

#[test]
fn a_review_never_writes_over_its_game() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "(;B[pd])").unwrap();
    for command in ["review --sgf", "review -o", "eval --svg"] {
        hayago(command).args([file.path(); 2]).fails_with("is the game itself");
    }
    assert_eq!(fs::read_to_string(file).unwrap(), "(;B[pd])");
}
