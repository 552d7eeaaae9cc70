use std::{fs, io::Write, path::PathBuf};

use hayago::net::{Input, Network, reference};
use tempfile::TempDir;

use crate::support::{
    binary::{Run, hayago},
    game_from,
    weights::WeightsFile,
};

const GAME: &str = "(;KM[6.5]RE[W+R];B[pd];W[dp];B[qp];W[];B[dc];W[oq])";

fn saved(name: &str, bytes: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

#[test]
fn eval_gives_the_reference_for_the_position_before_a_move() {
    let (_folder, file) = saved("game.sgf", GAME);
    let json = hayago("eval --move 4 --planes --precision fp32").arg(&file).json();
    let input = Input::of(&game_from("(;KM[6.5];B[pd];W[dp];B[qp])"));
    let expected = reference::evaluate(&Network::embedded().unwrap(), &input);
    assert_eq!((input.komi, &json["planes"]), (6.5, &serde_json::json!(input.planes[..])));
    assert_eq!(input.planes[3 * 19 + 15] & 0b111, 0b010, "Q16 holds the opponent's stone");
    let policy: Vec<f32> = serde_json::from_value(json["policy"].clone()).unwrap();
    let found = hayago::net::Output {
        policy: policy.try_into().unwrap(),
        value: json["value"].as_f64().unwrap() as f32,
    };
    assert!(found.is_within(&expected, 1e-4));
    assert!(hayago("eval").arg(&file).succeeds().stdout.starts_with("Black to move"));
}

#[test]
fn accuracy_agrees_with_eval_and_names_the_games_that_it_skips() {
    let mut compressed = bzip2::write::BzEncoder::new(vec![], bzip2::Compression::fast());
    write!(compressed, "{GAME}\n(;B[aa];W[aa])(;SZ[9];B[aa])").unwrap();
    let (_folder, file) = saved("games.sgf.bz2", compressed.finish().unwrap());
    let (mut matched, mut squared_error) = (0.0, 0.0);
    for (number, played, result) in
        [(1, 72, -1.0), (2, 288, 1.0), (3, 301, -1.0), (5, 41, -1.0), (6, 318, 1.0)]
    {
        let json = hayago(&format!("eval --move {number}")).arg(&file).json();
        let policy: Vec<f64> = serde_json::from_value(json["policy"].clone()).unwrap();
        matched += f64::from(policy.iter().all(|&other| other <= policy[played]));
        squared_error += (json["value"].as_f64().unwrap() - result).powi(2);
    }
    let json = hayago("accuracy").arg(&file).json();
    assert_eq!((json["positions"].as_u64(), json["top1"].as_f64()), (Some(5), Some(matched / 5.0)));
    assert!((json["value_mse"].as_f64().unwrap() - squared_error / 5.0).abs() < 1e-6);
    let ran = hayago("accuracy --limit 2").arg(&file).succeeds();
    assert!(
        ran.stdout.contains("positions  2")
            && ran.stderr.contains("game 2: move 2")
            && ran.stderr.contains("game 3: the board is 9x9")
    );
}

#[test]
fn a_network_with_one_head_does_what_it_can() {
    let (_folder, game) = saved("game.sgf", GAME);
    for (missing, present, refused) in
        [("value", "policy", "visits=2"), ("policy", "value", "policy")]
    {
        let (_folder, weights) = saved("net", WeightsFile::changed(|file| file.remove(missing)));
        let json = hayago("eval").arg(&game).arg("--weights").arg(&weights).json();
        assert!(json[missing].is_null() && !json[present].is_null());
        hayago("verify --positions 2 --weights").arg(&weights).succeeds();
        hayago(&format!("match {refused} random --weights"))
            .arg(&weights)
            .fails_with(&format!("needs a {missing} head"));
    }
}

#[test]
fn verify_covers_every_cpu_kernel_on_its_own_games_and_on_files() {
    let (_folder, file) = saved("game.sgf", GAME);
    for json in [
        hayago("verify --positions 6").json(),
        hayago("verify --filters 128 --layers 2").arg(&file).json(),
    ] {
        assert_eq!(json["passed"], true);
        assert_eq!(
            json["results"].as_array().unwrap().len(),
            hayago::cpu::Kernel::available().len()
        );
    }
}

#[test]
fn every_benchmark_reports_a_rate() {
    for part in [
        "net --filters 64 --batch 3 --seconds 0",
        "features --seconds 0",
        "search --visits 500",
        "match --max-moves 9",
    ] {
        assert!(
            hayago(&format!("bench {part}")).json()["per_second"].as_f64().unwrap() > 0.0,
            "{part}"
        );
    }
}

#[test]
fn impossible_requests_are_errors() {
    let (_folder, prose) = saved("notes.txt", "no game here");
    hayago("eval").arg(&prose).fails_with("notes.txt: no SGF game was found");
    hayago("accuracy").arg(&prose).fails_with("notes.txt: no SGF game was found");
    hayago("gtp --weights").arg(&prose).fails_with("expected a whole safetensors file");
    hayago("gtp --backend cuda").fails_with("CUDA is needed, but");
    hayago("gtp --backend cpu --precision fp16").fails_with("no such CPU kernel");
    hayago("bench net --filters 100").fails_with("but found 100");
}
