use crate::support::{
    binary::{Run, converse, hayago},
    dialogue::Dialogue,
    game_from,
};

fn ask(commands: &str) -> Vec<String> {
    converse(&mut hayago("gtp --visits 16 --seed 1 --threads 1"), commands)
}

fn after<'a>(line: &'a str, key: &str) -> &'a str {
    line.split(' ').skip_while(|&word| word != key).nth(1).unwrap()
}

/// The first report of an analysis, which an empty line then ends.
fn first_report(engine: &mut Dialogue, command: &str) -> String {
    engine.say(command);
    assert_eq!(engine.hear(), "=");
    let report = engine.hear();
    engine.say("");
    assert!(engine.paragraph().iter().all(|line| line.starts_with("info move ")));
    report
}

#[test]
fn an_analysis_streams_whole_lines_until_any_command() {
    let mut engine = Dialogue::start(&mut hayago("gtp --threads 2"));
    engine.say("7 lz-analyze 1");
    assert_eq!(engine.hear(), "=7");
    let mut lines = vec![engine.hear(), engine.hear(), engine.hear()];
    engine.say("8 name");
    lines.extend(engine.paragraph());
    assert_eq!(engine.paragraph(), ["=8 hayago"]);
    for info in lines.iter().flat_map(|line| line.split("info ").skip(1)) {
        let words: Vec<&str> = info.split(' ').collect();
        let keys: Vec<&str> = words.iter().step_by(2).take(7).copied().collect();
        assert_eq!(keys, ["move", "visits", "winrate", "prior", "lcb", "order", "pv"]);
        assert!([5, 7, 9].iter().all(|&at| words[at].parse::<u16>().unwrap() <= 10_000));
        assert_eq!(words[1], words[13]);
    }
    engine.say("kata-analyze 1");
    assert!(engine.finish().success(), "the end of the input ends it too");
}

#[test]
fn no_value_outlives_a_change_of_komi_and_ownership_is_the_movers() {
    let mut engine = Dialogue::start(&mut hayago("gtp --threads 1"));
    let mut at_komi = |komi: &str| {
        engine.say(&format!("fixed_handicap 2\nkomi {komi}"));
        (0..2).for_each(|_| _ = engine.paragraph());
        first_report(&mut engine, "kata-analyze w 5 rootInfo true ownership true maxmoves 1")
    };
    let (ahead, behind) = (at_komi("100"), at_komi("-100"));
    let figure = |line: &str, key| {
        after(line.split_once("rootInfo").unwrap().1, key).parse::<f32>().unwrap()
    };
    assert!(figure(&ahead, "winrate") > 0.8 && figure(&behind, "winrate") < 0.2);
    assert!(figure(&ahead, "scoreLead") > 50.0 && figure(&behind, "scoreLead") < -50.0);
    let owners: Vec<f32> =
        ahead.split_once("ownership ").unwrap().1.split(' ').map(|x| x.parse().unwrap()).collect();
    assert!(
        owners.len() == 361 && owners[3 * 19 + 15] < -0.3 && ahead.matches("info").count() == 1
    );
}

#[test]
fn avoid_and_allow_hold_for_one_command() {
    let replies = ask(
        "lz-genmove_analyze b allow b A1:B2,resign 1 / undo / kata-genmove_analyze b avoid b a1:t9,pass 2 / \
         undo / reg_genmove b / list_stones b / lz-analyze avoid b Z9 1 / lz-analyze sideways 1",
    );
    let played =
        |reply: &str| reply.lines().last().unwrap().strip_prefix("play ").unwrap().to_owned();
    assert!(["A1", "A2", "B1", "B2"].contains(&played(&replies[0]).as_str()), "{}", replies[0]);
    assert!(played(&replies[2])[1..].parse::<u8>().unwrap() > 9);
    assert!(replies[4].len() > 3 && !replies[4].contains(['A', 'B']) && replies[5] == "=");
    assert!(
        replies[6].contains("\"Z9\" is not a point")
            && replies[7].contains("\"sideways\" is not an option")
    );
}

#[test]
fn no_reply_holds_an_empty_line_and_no_log_looks_like_one() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let commands = format!(
        "boardsize 3 / play b A1 / printsgf / showboard / printsgf {} / name",
        file.path().display()
    );
    let replies = ask(&commands);
    assert_eq!(game_from(&replies[2]).moves(), game_from("(;SZ[3];B[ac])").moves());
    assert!(replies[3].ends_with("\n   A B C\n 3 . . .\n 2 . . .\n 1 X . ."), "{}", replies[3]);
    assert_eq!(
        (std::fs::read_to_string(file).unwrap().trim(), &*replies[5]),
        (&replies[2][2..], "= hayago")
    );

    let ran = hayago("gtp --visits 4 --gtp-version 0.17")
        .feed(b"version\nboardsize 9\nlz-genmove_analyze b\n");
    assert!(ran.stdout.starts_with("= 0.17\n") && ran.stderr.lines().count() == 2);
    assert!(ran.stderr.lines().all(|line| line.starts_with("hayago: ") && !line.contains(" -> ")));
}

#[test]
fn it_answers_to_another_name_on_one_line() {
    let ran = hayago("gtp").args(["--gtp-name", "KataGo\n\n= more"]).feed(b"1 name\n");
    assert_eq!(ran.stdout, "=1 KataGo\n\n");
}

#[test]
fn each_set_of_rules_has_its_own_compensation_and_ko() {
    for (command, score) in [
        ("kgs-rules chinese", "= B+77.5"),
        ("kgs-rules aga", "= B+78.5"),
        ("kgs-rules new_zealand", "= B+80.5"),
        (r#"kata-set-rules {"scoring": "AREA", "whiteHandicapBonus": "N-1"}"#, "= B+78.5"),
        ("kata-set-rule scoring territory", "= B+74.5"),
    ] {
        let replies = ask(&format!(
            "boardsize 9 / komi 0.5 / {command} / clear_board / fixed_handicap 3 / play w pass / play b pass / final_score"
        ));
        assert_eq!(replies.last().unwrap(), score, "{command}");
    }
    let cycle = "play b C2 / play w A2 / play b D1 / play w T19 / play b B1 / play w B2 / play b A1 / play w C1";
    let replies = ask(&format!(
        "{cycle} / is_legal b B1 / kata-set-rules japanese / is_legal b B1 / kata-get-rules"
    ));
    assert_eq!(replies[8..11], ["= 0", "=", "= 1"]);
    assert!(replies[11].contains(r#""ko":"SIMPLE","scoring":"TERRITORY""#));
}
