use std::assert_matches;

use hayago::{
    go::{Color, Game, KoRule, Outcome, Size},
    sgf::{self, Record},
};
use rand::{RngExt, seq::IndexedRandom};

use crate::support::{game_from, random_game, seeded};

fn first(text: &str) -> Result<Record, sgf::Error> {
    sgf::records(text).next().unwrap()
}

#[test]
fn a_written_game_reads_back_whole() {
    for side in [2, 9, 19] {
        let game = random_game(side, KoRule::Positional, 150, 1, |_| {});
        let (black, white) = ("a]b\\".into(), "本因坊 (;B[aa])".into());
        let record =
            Record { black, white, outcome: Some(Outcome::Score(-2.5)), ..Record::of(&game) };
        assert_eq!(first(&sgf::decode(record.to_string().as_bytes())).unwrap(), record);
    }
    for text in ["(;HA[2]AB[dd][pp])", "(;AB[dd]AW[pp]PL[W];W[cc];W[qq])"] {
        let game = game_from(text);
        let again = game_from(&Record::of(&game).to_string());
        assert_eq!(
            (Record::of(&again), again.position().to_move()),
            (Record::of(&game), game.position().to_move())
        );
    }
}

#[test]
fn untidy_spellings_read_like_the_clean_one() {
    let clean = first("(;SZ[9]KM[6.5]AB[aa][ab];B[cc];W[];B[dd])").unwrap();
    for text in [
        "see (below):\r\n(\r\n;SZ[9] KM[6.50]\r\nAB[aa]\r\n[ab]\r\n;B[cc];W[tt]\r\n;B[dd]\r\n))",
        "(SZ[9]KM[650]AB[aa:ab];B[cc];W[];B[dd])",
        "(;AddBlack[aa]AB[ab]KoMi[6,5]SiZe[9:9];Black[CC];White[];Black[dd]CoPyright[x])",
        "(;SZ[9]KM[325]AB[aa][ab]C[;B[ee\\])];B[cc](;W[](;B[dd])(;B[ee]))(;W[ff]))",
    ] {
        let comments = Vec::from_iter(text.contains("]C[").then(|| (0, ";B[ee])".into())));
        assert_eq!(first(text).unwrap(), Record { comments, ..clean.clone() }, "{text}");
    }
}

#[test]
fn text_is_decoded_by_its_mark_or_its_label() {
    let utf16: Vec<u8> =
        "\u{feff}(;PB[碁];B[aa])".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, name) in [
        (&utf16[..], "碁"),
        ("\u{feff}(;CA[GB2312]PB[碁];B[aa])".as_bytes(), "碁"),
        // The second byte of this character is a backslash.
        (b"(;CA[Shift_JIS]PB[\x95\x5c];B[aa])", "表"),
        (b"(;CA[UTF-16]PB[x];B[aa])", "x"),
        (b"(;PB[\xff];B[aa])", "\u{fffd}"),
    ] {
        let record = first(&sgf::decode(bytes)).unwrap();
        assert_eq!((record.black.as_str(), record.moves().count()), (name, 1));
    }
}

#[test]
fn set_up_komi_and_turn() {
    let game = game_from("(;SZ[19]AB[dd];B[pd];W[pp])");
    let count = |color| game.position().stones(color).len();
    assert_eq!(
        (count(Color::Black), count(Color::White), game.position().to_move()),
        (2, 1, Color::Black)
    );
    assert_eq!(game_from("(;HA[2]AB[dd][pp])").position().to_move(), Color::White);
    assert_eq!(game_from("(;B[aa];W[bb];AE[aa]AB[bb])").position().stones(Color::Black).len(), 1);
    for (written, komi) in [("", 7.5), ("375", 7.5), ("650", 6.5), ("-1.5", -1.5), ("0", 0.0)] {
        assert_eq!(game_from(&format!("(;KM[{written}];B[pc])")).komi().points(), komi);
    }
}

#[test]
fn faults_are_named_and_do_not_hide_later_games() {
    let load = |record: Result<Record, _>| record?.game_before(None, &Game::new(Size::FULL));
    for (text, message) in [
        ("(;SZ[21])", "SZ[21] is not a square board"),
        ("(;SZ[9];B[kk])", "B[kk] is not a point"),
        ("(;KM[NaN])", "KM[NaN] is not a komi"),
        ("(;GM[2])", "not a game of Go"),
        ("(;B[aa];W[aa])", "move 2 (W A19) is illegal: the point is occupied"),
        ("(;AB[aa]AW[ab][ba])", "A19 without liberties"),
        (&format!("({})", ";B[]".repeat(20_000)), "limit of 10000 moves"),
    ] {
        let games: Vec<_> = sgf::records(&format!("{text}(;B[dd])")).map(load).collect();
        let error: &sgf::Error = games[0].as_ref().unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
        assert!(games[1].is_ok());
    }
    assert_matches!(first("(;B[aa];W[b"), Err(sgf::Error::Truncated));
}

#[test]
fn a_large_collection_keeps_its_order_and_its_games_numbers() {
    let game =
        |number: usize| format!("(;PB[{number}];B[{}])", ["aa", "zz"][usize::from(number == 1234)]);
    let text: String = (1..=5000).map(game).collect();
    let games = sgf::convert_text("text", &text, &|record, _| Ok(record.black)).unwrap();
    assert_eq!(games.len(), 5000);
    for (game, number) in games.into_iter().zip(1..) {
        match game {
            Ok(name) => assert_eq!(name, format!("{number}")),
            Err(skipped) => assert!(number == 1234 && skipped.to_string().contains("game 1234:")),
        }
    }
}

#[test]
fn deep_nesting_uses_no_stack() {
    let text = format!("(;B[aa]{}{})", "(;C[]".repeat(500_000), ")".repeat(500_000));
    assert_eq!(first(&text).unwrap().moves().count(), 1);
}

#[test]
fn damaged_files_load_or_fail_without_a_panic() {
    let clean =
        "(;SZ[5]KM[6.5]HA[2]PB[碁\\]]AB[aa:bb]AW[cc]PL[W];W[dd](;B[ee];AE[aa];W[])(;B[de]))";
    let (mut random, mut loaded) = (seeded(0), 0);
    for _ in 0..20_000 {
        let mut bytes = clean.as_bytes().to_vec();
        for _ in 0..3 {
            let at = random.random_range(0..bytes.len());
            bytes[at] = *b"()[];:\\ABW29aet\xe7".choose(&mut random).unwrap();
        }
        let text = sgf::decode(&bytes);
        loaded += sgf::records(&text)
            .flatten()
            .flat_map(|record| record.game_before(None, &Game::new(Size::FULL)))
            .count();
    }
    assert!((1000..19_000).contains(&loaded), "{loaded}");
}
