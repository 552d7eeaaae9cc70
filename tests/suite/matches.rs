use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    process::{Command, Stdio},
    sync::atomic::AtomicBool,
    time::Duration,
};

use hayago::{
    constant::ConstantBackend,
    eval::Hardware,
    go::{Color, Game, Size},
    matches::{Match, Openings, Resources, Schedule},
    search::Models,
    sgf::{self, Record},
};
use rand::RngExt;
use serde_json::json;

use crate::support::{
    PATTERNS,
    binary::{Run, hayago},
    seeded,
};

fn game(folder: &Path, number: usize) -> Record {
    sgf::read_first(&folder.join(format!("game-{number:06}.sgf"))).unwrap()
}

fn games(folder: &Path) -> BTreeMap<String, String> {
    contents(folder).into_iter().filter(|(name, _)| name.ends_with(".sgf")).collect()
}

fn into(arguments: &str, folder: &Path) -> Command {
    let mut command = hayago(arguments);
    command.arg("--out").arg(folder);
    command
}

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
fn a_small_board_opens_no_back_end() {
    let backend = |size: usize| {
        hayago(&format!("match visits=4 policy --games 2 --max-moves 12 --size {size}")).json()["backend"].clone()
    };
    assert!(backend(9).is_null() && backend(19).is_object());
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
        ("lambda=2 random", "lambda must be from 0 to 1"),
        ("clock=5x3 random", "\"5x3\" is not a clock"),
        ("weights=missing random", "cannot load missing"),
        ("uct,cpuct=1 random", "uct takes no"),
        ("random random random --sprt 0,5", "two players, not 3"),
        ("--sprt 5,0", "ELO0 must be below ELO1"),
        ("--shard 0/2", "not I/N"),
        ("--handicap 10", "a handicap of 10"),
        ("--book Cargo.toml", "cannot use Cargo.toml"),
        ("--size 20", "board size 20"),
        ("--komi inf", "komi \"inf\""),
    ] {
        hayago(&format!("match {arguments}")).fails_with(message);
    }
}

#[test]
fn hundreds_of_games_share_large_batches_and_each_ends_once() {
    let models = Models::new(PATTERNS.clone());
    let plan = Match {
        players: ["visits=12,lambda=0", "visits=3,lambda=0", "policy"]
            .map(|player| (player.parse().unwrap(), models.clone()))
            .into(),
        schedule: Schedule::new(3, false, 233),
        start: Game::new(Size::FULL),
        openings: Openings::Drawn(4, models),
        patterns: PATTERNS.clone(),
        max_moves: 10,
        timeout: Duration::MAX,
        seed: 0,
    };
    let gpu = || Box::new(ConstantBackend::new(64, 3).like_a_gpu()) as _;
    let (hardware, stop) = (&Hardware(vec![vec![gpu(), gpu()]]), &AtomicBool::new(false));
    let resources = Resources {
        hardware,
        threads: 5,
        concurrency: None,
        tree_bytes: 1 << 20,
        cache_bytes: 1 << 20,
        stop,
    };
    let (numbers, mut ended): (Vec<usize>, _) = (plan.schedule.numbers().collect(), Vec::new());
    let progress = plan.play(&numbers, resources, |game, _| {
        ended.extend(game.map(|game| game.number));
        Ok(())
    });
    ended.sort_unstable();
    assert_eq!((ended, numbers.len(), progress.unwrap().concurrency), (numbers, 699, 448));
}

#[test]
fn every_player_of_the_papers_table_can_be_chosen() {
    let players = "paper,visits=9 lambda=1,visits=9 lambda=0,visits=9 priors=tree,lambda=1,visits=9 priors=tree,lambda=0,visits=9 policy policy,temperature=0.67 seconds=0.001 value-weights=weights/small.safetensors,clock=1000,visits=9";
    let summary = hayago(&format!("match {players} --gauntlet --games 2 --max-moves 14")).json();
    assert_eq!((&summary["games"], &summary["forfeits"]), (&json!(16), &json!([])));
    assert_eq!(summary["ratings"].as_array().unwrap().len(), 9);
}

#[test]
fn openings_are_paired_and_varied_and_duplicates_are_reported() {
    let folder = tempfile::tempdir().unwrap();
    let summary =
        into("match policy,name=a policy,name=b random --games 4 --max-moves 20", folder.path())
            .json();
    let opening = |number| game(folder.path(), number).moves().take(8).collect::<Vec<_>>();
    assert!((2..=6).all(|number| opening(number) == opening(1)) && opening(7) != opening(1));
    let names = |number| [game(folder.path(), number).black, game(folder.path(), number).white];
    assert_eq!([1, 2, 5].map(names), [["a", "b"], ["b", "a"], ["b", "random"]]);
    assert_eq!(summary["duplicates"], 0);
    let same = "match policy policy --games 6 --max-moves 20 --opening-moves 0";
    assert!(hayago(same).succeeds().stdout.contains("4 games are duplicates"));
}

#[test]
fn a_book_gives_the_openings_in_turn() {
    let folder = tempfile::tempdir().unwrap();
    let (book, out) = (folder.path().join("book.sgf"), folder.path().join("out"));
    let command = |size| {
        let mut command =
            into(&format!("match random random --games 6 --size {size} --opening-moves 2"), &out);
        command.arg("--book").arg(&book);
        command
    };
    fs::write(&book, "(;SZ[9]KM[3];B[ee];W[cc];B[gg])\n(;SZ[9]AB[dd];W[ff])").unwrap();
    command(19).fails_with("game 1: the board is 9x9, not 19x19");
    command(9).succeeds();
    let text = |number| game(&out, number).to_string();
    assert!(
        [1, 2, 5, 6]
            .map(text)
            .iter()
            .all(|text| text.contains("KM[7.5]") && text.contains(";B[ee];W[cc];"))
    );
    assert!(text(3).contains("AB[dd];W[ff];B"));
    fs::write(&book, "\u{feff}(;SZ[9]C[saved again]\r\n;B[ee];W[cc])\r\n(;SZ[9]AB[dd];W[ff])")
        .unwrap();
    assert_eq!(command(9).json()["games_played"], 0);
    fs::write(&book, "(;SZ[9];B[ef])").unwrap();
    command(9).fails_with("book_crc32");
}

#[test]
fn sprt_stops_early_at_the_same_pair_however_the_match_is_run() {
    let (folder, name) = (tempfile::tempdir().unwrap(), "name=<b>&\"]");
    let test = |rest: &str| format!("match random visits=30,{name} --size 5 --sprt -50,50 {rest}");
    let summary = into(&test("--threads 4"), folder.path()).json();
    assert!(
        summary["sprt"]["accepted"] == "H0" && summary["games"].as_u64() < Some(200),
        "{summary}"
    );
    assert_eq!(hayago(&test("--threads 1")).json()["sprt"], summary["sprt"]);
    assert_eq!(into(&test(""), folder.path()).json()["games_played"], 0);
    let svg = fs::read_to_string(folder.path().join("match.svg")).unwrap();
    assert!(
        svg.contains("SPRT")
            && svg.contains("&lt;b&gt;&amp;")
            && game(folder.path(), 1).white == name[5..]
    );
}

#[test]
fn shards_merge_into_the_whole_match() {
    let folder = tempfile::tempdir().unwrap();
    let [whole, merged, other] = ["whole", "merged", "other"].map(|name| folder.path().join(name));
    let command = "match random uct,visits=9 visits=9 --size 5 --games 5";
    let summary = into(command, &whole).json();
    let shards = [1, 2, 3, 4].map(|index| folder.path().join(index.to_string()));
    for (shard, index) in shards.iter().zip(1..) {
        assert!(
            into(&format!("{command} --shard {index}/4"), shard).json()["games"].as_u64() < Some(6)
        );
    }
    into("merge", &merged).args(&shards[..2]).succeeds();
    assert_eq!(into("merge", &merged).args(&shards[1..]).json()["pairings"], summary["pairings"]);
    assert_eq!(games(&merged), games(&whole));
    assert_eq!(into(command, &merged).json()["games_played"], 0);

    into(&format!("{command} --seed 1"), &other).succeeds();
    into("merge", &merged).arg(&other).fails_with("it holds a match with seed");
    fs::copy(other.join("game-000001.sgf"), shards[0].join("game-000001.sgf")).unwrap();
    into("merge", &merged).arg(&shards[0]).fails_with("different games as number 1");
    assert_eq!(games(&merged), games(&whole));
}

#[test]
fn ratings_pool_the_players_of_several_matches_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let play = |players: &str, name: &str| {
        let path = folder.path().join(name);
        (into(&format!("match {players} --size 5 --games 7"), &path).json(), path)
    };
    let (first, one) = play("random uct,visits=40,name=a", "one");
    let (second, two) = play("uct,visits=40,name=a uct,visits=3,name=b random --seed 1", "two");
    let (_, apart) = play("random,name=c random,name=d", "apart");
    let (_, twins) = play("random random", "twins");

    let alone = hayago("ratings").arg(&two).json();
    assert_eq!((&alone["pairings"], &alone["ratings"]), (&second["pairings"], &second["ratings"]));
    // The second match has that pairing the other way round.
    let pooled = hayago("ratings").args([&one, &two]).json();
    let count = |value: &serde_json::Value| value.as_u64().unwrap();
    let [both, ours, theirs] =
        [&pooled["pairings"][0], &first["pairings"][0], &second["pairings"][1]];
    assert_eq!(count(&both["wins"]), count(&ours["wins"]) + count(&theirs["losses"]));
    for points in 0..5 {
        let sum = count(&ours["pairs"][points]) + count(&theirs["pairs"][4 - points]);
        assert_eq!(count(&both["pairs"][points]), sum);
    }
    assert_eq!((&pooled["games"], &pooled["players"][2]["name"]), (&json!(28), &json!("b")));
    assert!(pooled["ratings"][1]["elo"].as_f64() > Some(0.0));

    assert!(hayago("ratings").args([&one, &apart]).json()["ratings"].is_null());
    hayago("ratings").arg(&twins).fails_with("two players are named");
    hayago("ratings").arg(folder.path()).fails_with("holds no match");
}

#[test]
fn only_games_with_a_core_each_give_the_time_of_a_move() {
    let paces = |players: &str| {
        hayago(&format!("match {players} --size 5 --games 2")).json()["seconds_per_move"].clone()
    };
    assert!(paces("random uct,visits=2").is_null());
    assert!(paces("random uct,seconds=0.002")[1].as_f64() >= Some(0.002));
}

#[test]
fn a_match_killed_fifty_times_plays_each_game_once_and_changes_none() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), seeded(0));
    let [killed, whole] = ["killed", "whole"].map(|name| folder.path().join(name));
    let (command, mut seen) = ("match random visits=4 --size 7 --games 1500", BTreeMap::new());
    let count = || fs::read_dir(&killed).map_or(0, Iterator::count);
    for kill in 0..50 {
        let mut running =
            into(command, &killed).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // The first kills fall in the start-up, and the others among the games on any machine.
        let before = count();
        while kill >= 10 && count() == before && running.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        std::thread::sleep(Duration::from_micros(random.random_range(0..8000)));
        running.kill().unwrap();
        running.wait().unwrap();
        let now = if killed.exists() { games(&killed) } else { BTreeMap::new() };
        assert!(seen.iter().all(|(name, text)| now.get(name) == Some(text)));
        seen = now;
    }
    let summary = into(command, &killed).json();
    assert_eq!(
        (&summary["games"], &summary["games_played"]),
        (&json!(1500), &json!(1500 - seen.len()))
    );
    assert_eq!(summary["pairings"], into(command, &whole).json()["pairings"]);
    assert_eq!(contents(&killed), contents(&whole));
}

#[test]
fn a_game_that_cannot_be_saved_stops_the_match_and_is_printed() {
    let folder = tempfile::tempdir().unwrap();
    let command = |games| {
        into(&format!("match random random --size 5 --threads 1 --games {games}"), folder.path())
    };
    command(2).succeeds();
    let full = folder.path().join("game-000003.sgf.partial");
    std::os::unix::fs::symlink("/dev/full", &full).unwrap();
    let ran = command(1000).fails_with("No space left on device");
    assert!(ran.stderr.contains("game 3 could not be saved; it is (;FF[4]"));
    _ = fs::remove_file(full);
    assert_eq!(command(1000).json()["games"], 1000);
}

#[test]
fn a_folder_of_format_1_opens_whole_and_goes_on_as_it_began() {
    let (folder, old) =
        (tempfile::tempdir().unwrap(), contents(Path::new("tests/data/match-format-1")));
    old.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let command =
        |rest: &str| into(&format!("match visits=8 policy --max-moves 30 {rest}"), folder.path());
    assert_eq!(hayago("merge").arg(folder.path()).json()["games"], 3);
    command("--komi 6.5").fails_with("komi");
    let summary = command("--games 5").json();
    assert_eq!((&summary["games"], &summary["games_played"]), (&json!(5), &json!(2)));
    assert!(old.iter().all(|(name, text)| contents(folder.path())[name] == *text));
    assert!(game(folder.path(), 5).to_string().contains("RU[Tromp-Taylor]"));

    fs::write(folder.path().join("match.json"), "{\"format_version\": 3}").unwrap();
    command("").fails_with("its format_version is 3, not 1 or 2");
}
