use hayago::go::KoRule;

use crate::support::{
    binary::{converse, hayago},
    gnugo::{gnugo, words},
};

fn ask(commands: &str) -> Vec<String> {
    converse(&mut hayago("gtp --visits 16 --seed 1"), commands)
}

#[test]
fn lines_are_cleaned_as_the_protocol_says() {
    let long = "x".repeat(100_000);
    let replies = ask(&format!(
        "\u{feff}protocol_version\r\n\r\n # note\n7\tna\x01me # why\nplay B d4\nfly\n9\n{long}\n\
         known_command genmove\nknown_command fly\nquit\nname"
    ));
    let too_long = "? the line is longer than 65536 bytes";
    let unknown = ["? unknown command", "?9 unknown command", too_long];
    assert_eq!(
        replies,
        [&["= 2", "=7 hayago", "="], &unknown[..], &["= true", "= false", "="]].concat()
    );
}

#[test]
fn every_listed_command_is_known_and_survives_any_arguments() {
    let listed = ask("list_commands").remove(0);
    let names: Vec<&str> =
        listed.split_whitespace().skip(1).filter(|&name| name != "quit").collect();
    assert_eq!(names.len(), 41);
    let odd = [
        "",
        "b",
        "w pass",
        "3",
        "b b b",
        "-1",
        "99999999999999999999",
        "nan",
        "A1 A1",
        "w T19",
        "碁",
        "b 1e308 4294967296",
        "byoyomi 0 0 0",
        "0.01 0.01 1",
        "dead",
    ];
    let script: Vec<_> = odd
        .iter()
        .flat_map(|words| names.iter().map(move |name| format!("{name} {words}")))
        .collect();
    // `printsgf` takes any word for a file to write.
    let folder = tempfile::tempdir().unwrap();
    let replies =
        converse(hayago("gtp --visits 16 --seed 1").current_dir(&folder), &script.join("\n"));
    assert_eq!(replies.len(), script.len());
    assert!(!replies.contains(&"? unknown command".into()));
}

#[test]
fn a_bad_argument_is_named_and_changes_nothing() {
    for (command, message) in [
        ("play pass", "\"pass\" is not a colour"),
        ("play b", "the vertex is missing"),
        ("play b Z9", "\"Z9\" is not a point"),
        ("play w D4", "illegal move"),
        ("fixed_handicap", "the number of stones is missing"),
        ("fixed_handicap 2", "board not empty"),
        ("place_free_handicap x", "\"x\" is not a whole number"),
        ("komi nan", "komi \"nan\""),
        ("boardsize 20", "unacceptable size"),
        ("time_settings 5 x 1", "the period \"x\" is not a number of seconds"),
        ("time_left b 5", "the number of stones is missing"),
        ("kgs-time_settings hourglass 5", "\"hourglass\" is not none"),
        ("kgs-rules ing", "\"ing\" are not chinese"),
        ("final_status_list ill", "\"ill\" is not alive"),
        ("loadsgf no-such-file", "cannot load file"),
    ] {
        let replies = ask(&format!("play b D4 / {command} / list_stones b"));
        assert!(replies[1].starts_with('?') && replies[1].contains(message), "{replies:?}");
        assert_eq!(replies[2], "= D4");
    }
}

#[test]
fn fixed_handicaps_match_gnu_go() {
    // On 12x12 GNU Go uses the fourth line, where the specification says the third.
    let sizes = (2..=19)
        .filter(|&side| side != 12)
        .flat_map(|side| (2..=10).map(move |n| format!("boardsize {side}\nfixed_handicap {n}")));
    let script = sizes.collect::<Vec<_>>().join("\n");
    let (ours, theirs) = (ask(&script), converse(&mut gnugo(KoRule::Simple), &script));
    assert_eq!(ours.len(), theirs.len());
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert!(
            ours.starts_with('?') && theirs.starts_with('?') || words(ours) == words(theirs),
            "{ours} {theirs}"
        );
    }
}

#[test]
fn free_handicaps() {
    let replies = ask(
        "place_free_handicap 13 / list_stones b / undo / clear_board / set_free_handicap A1 A1 / \
         set_free_handicap A1 pass / set_free_handicap A1 / set_free_handicap B2 A1 / list_stones b / \
         boardsize 5 / place_free_handicap 25 / place_free_handicap 3",
    );
    assert_eq!((words(&replies[0]).len(), &replies[0]), (14, &replies[1]));
    let bad = "? bad vertex list";
    assert_eq!(
        replies[2..11],
        ["? cannot undo", "=", bad, bad, bad, "=", "= B2 A1", "=", "? invalid number of stones"]
    );
    assert_eq!(words(&replies[11]).len(), 4);
}

#[test]
fn superko_binds_the_engine_but_not_its_controller() {
    let moves = "play b C2 / play w A2 / play b D1 / play w T19 / play b B1 / play w B2 / play b A1 / play w C1";
    let replies =
        ask(&format!("{moves} / is_legal b B1 / all_legal b / genmove b / undo / play b B1"));
    assert_eq!((replies[8].as_str(), replies[12].as_str()), ("= 0", "="));
    assert!(!words(&replies[9]).contains("B1") && replies[10] != "= B1");
    assert_eq!(
        converse(&mut hayago("gtp --ko simple"), &format!("{moves} / is_legal b B1"))[8],
        "= 1"
    );
}

#[test]
fn loadsgf_stops_before_a_move_and_changes_the_board_size() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a game.sgf");
    std::fs::write(&file, "(;SZ[9];B[cc];W[gg];B[cg])").unwrap();
    let load = format!("loadsgf {}", file.display());
    let replies = ask(&format!(
        "{load} 2 / list_stones b / list_stones w / all_legal w / genmove w / {load} / undo / list_stones w"
    ));
    assert_eq!(replies[..3], ["=", "= C7", "="]);
    assert_eq!(words(&replies[3]).len(), 81);
    assert!(words(&replies[4]).is_subset(&words(&replies[3])));
    assert_eq!(replies[7], "= G3");
}

#[test]
fn it_plays_on_against_a_handicap_and_a_resignation_is_no_move() {
    let stars =
        ["D4", "Q16", "D16", "Q4", "D10", "Q10", "K4", "K16"].map(|star| format!("play b {star}"));
    let reply = ask(&format!("{} / genmove w", stars.join(" / "))).remove(8);
    assert!(reply.starts_with("= ") && !["= resign", "= pass"].contains(&reply.as_str()));

    let played = ["genmove b", "genmove w"].repeat(61).join(" / ");
    let replies = converse(
        &mut hayago("gtp --visits 4 --seed 1"),
        &format!(
            "{played} / list_stones w / play w pass / komi 300 / genmove b / undo / undo / list_stones w"
        ),
    );
    assert_eq!(replies[125], "= resign");
    assert!(
        words(&replies[122]).contains(&replies[121][2..])
            && !words(&replies[128]).contains(&replies[121][2..])
    );
}
