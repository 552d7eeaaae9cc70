use std::{collections::BTreeMap, fs, path::Path, sync::Mutex};

use hayago::{
    constant::ConstantBackend,
    eval::Evaluator,
    go::{Color, Game, KoRule, Komi, Size},
    matches::{Match, Resources},
    sgf,
};

use crate::support::binary::{Run, hayago};

fn contents(folder: &Path) -> BTreeMap<String, String> {
    let read = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap())
    };
    fs::read_dir(folder).unwrap().flatten().map(read).collect()
}

#[test]
fn the_engine_beats_random_with_either_colour_and_the_records_say_so() {
    let folder = tempfile::tempdir().unwrap();
    let summary =
        hayago("match visits=4,name=engine random --games 4 --out").arg(folder.path()).json();
    assert_eq!(summary["players"][0], serde_json::json!({ "name": "engine", "wins": 4 }));
    assert!(summary["evaluations_per_second"].as_f64().unwrap() > 0.0);
    for (number, winner) in [(1, Color::Black), (2, Color::White)] {
        let record =
            sgf::read_first(&folder.path().join(format!("game-00000{number}.sgf"))).unwrap();
        assert_eq!(record.outcome.unwrap().winner(), Some(winner));
        assert_eq!([record.black, record.white][winner as usize], "engine");
    }
}

#[test]
fn one_thread_and_a_seed_reproduce_a_match() {
    let play = |seed: &str| {
        let folder = tempfile::tempdir().unwrap();
        let command = "match visits=20 visits=9,cpuct=1 --games 3 --max-moves 24 --threads 1 --out";
        hayago(command).arg(folder.path()).args(["--seed", seed]).succeeds();
        contents(folder.path())
    };
    let first = play("5");
    assert_eq!(first, play("5"));
    assert_ne!(first["game-000001.sgf"], play("6")["game-000001.sgf"]);
    assert_ne!(first["game-000001.sgf"], first["game-000003.sgf"]);
}

#[test]
fn any_number_of_threads_finishes_every_game_in_a_small_memory() {
    for (threads, games) in [(1, 5), (3, 1), (7, 9)] {
        let command = format!(
            "match visits=60 policy --size 5 --max-moves 12 --memory 1 --threads {threads} --games {games}"
        );
        assert_eq!(hayago(&command).json()["games"], games);
    }
}

#[test]
fn a_rerun_plays_only_what_is_missing_and_other_folders_are_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let command = |rest: &str| {
        let mut command = hayago(&format!("match random random --size 9 {rest} --out"));
        command.arg(folder.path());
        command
    };
    let whole = command("--games 4").json();
    let before = contents(folder.path());
    fs::remove_file(folder.path().join("game-000003.sgf")).unwrap();
    let resumed = command("--games 4").json();
    assert_eq!((&resumed["games_played"], &resumed["players"]), (&1.into(), &whole["players"]));

    command("--komi 0.5").fails_with("it holds a match with komi \"7.5\", not \"0.5\"");
    let lock = fs::File::open(folder.path().join("match.lock")).unwrap();
    lock.lock().unwrap();
    command("--games 9").fails_with("another match is using the folder");
    assert_eq!(contents(folder.path()), before);

    let other = tempfile::tempdir().unwrap();
    fs::write(other.path().join("game-000001.sgf"), "mine").unwrap();
    hayago("match --out").arg(other.path()).fails_with("not empty");
    assert_eq!(contents(other.path()).into_values().collect::<Vec<_>>(), ["mine"]);
}

#[test]
fn bad_players_and_settings_are_named() {
    for (arguments, message) in [
        ("visits=0 random", "visits must be from 1"),
        ("cpuct=nan random", "cpuct must be from 0 to 100"),
        ("speed=9 random", "\"speed\" is not one of"),
        ("random,visits=9 random", "random takes no \"visits\""),
        ("gnugo random", "\"gnugo\" is not policy, random"),
        ("policy", "two players, not 1"),
        ("--size 20", "board size 20"),
        ("--komi inf", "komi \"inf\""),
    ] {
        hayago(&format!("match {arguments}")).fails_with(message);
    }
}

#[test]
fn hundreds_of_games_share_large_batches_and_each_ends_once() {
    let plan = Match {
        players: ["visits=12", "visits=3"].map(|player| player.parse().unwrap()),
        size: Size::new(7).unwrap(),
        komi: Komi::default(),
        ko_rule: KoRule::Positional,
        opening_moves: 4,
        max_moves: 30,
        seed: 0,
    };
    let evaluator = Evaluator::new(&ConstantBackend::new(64, 3), 1 << 20, 0).unwrap();
    let (numbers, ended): (Vec<usize>, _) = ((0..700).collect(), Mutex::new(Vec::new()));
    let resources = Resources { threads: 5, tree_bytes: 1 << 20 };
    plan.play(&numbers, &evaluator, resources, |game| {
        game.record.game_before(None, &Game::new(Size::FULL)).unwrap();
        ended.lock().unwrap().push(game.number);
        Ok(())
    })
    .unwrap();
    let mut ended = ended.into_inner().unwrap();
    ended.sort_unstable();
    assert_eq!(ended, numbers);
}
