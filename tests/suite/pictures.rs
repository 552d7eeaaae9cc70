use std::process::Command;

use serde_json::Value;

use crate::support::binary::{Run, hayago};

const GAME: &str = "(;B[pd];W[dp];B[pp];W[dd];B[fc];W[cf];B[jd])";

fn with_game<T>(sgf: &str, options: &str, run: impl FnOnce(&mut Command) -> T) -> T {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, sgf).unwrap();
    run(hayago(&format!("eval {options}")).arg(file.path()))
}

fn eval(sgf: &str, options: &str) -> Value {
    with_game(sgf, options, Command::json)
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap_or(f64::NAN)).collect()
}

#[test]
fn temperature_is_a_power_and_the_mean_of_the_symmetries_is_symmetric() {
    let [plain, cold] =
        ["", "--temperature 0.5"].map(|options| numbers(&eval(GAME, options)["policy"]));
    let total: f64 = plain.iter().map(|prior| prior * prior).sum();
    assert!(
        plain.iter().zip(cold).all(|(prior, cold)| (prior * prior / total - cold).abs() < 1e-5)
    );
    let mean = numbers(&eval("(;B[jj])", "--symmetries")["policy"]);
    let turned = |point: usize| 19 * (point % 19) + 18 - point / 19;
    assert!((0..361).all(|point| (mean[point] - mean[turned(point)]).abs() < 1e-6));
}

#[test]
fn the_views_show_what_they_say() {
    let found =
        eval(GAME, "--view figure,plane:4,layer:3,layer:3:7,ownership --visits 40 --planes");
    let view = |index: usize| numbers(&found["views"][index]["numbers"]);
    let reply = eval(&GAME.replace(')', ";W[aa])"), "")["value"].as_f64().unwrap();
    assert!((view(0)[0] - (1.0 - reply) / 2.0).abs() < 1e-6 && view(0)[3 * 19 + 3].is_nan());
    let visits = view(4);
    assert!((visits.iter().filter(|x| !x.is_nan()).sum::<f64>() - 39.0 / 40.0).abs() < 1e-5);
    assert!((0..361).all(|at| [1, 2].iter().all(|&q| view(q)[at].is_nan() != (visits[at] > 0.0))));
    assert!(found["views"][5]["variation"].as_array().unwrap().len() > 1);
    assert_eq!(view(6).iter().position(|&bit| bit == 1.0), Some(3 * 19 + 9));
    assert!(view(7).iter().zip(view(8)).all(|(mean, one)| 64.01 * mean >= one && one >= 0.0));
    assert!(view(9)[3 * 19 + 15] > 0.2 && view(9)[15 * 19 + 3] < -0.2);
    for (view, cause) in [
        ("plane:49", "0 to 48"),
        ("layer:12", "0 to 11"),
        ("layer:0:64", "0 to 63"),
        ("x", "not policy"),
    ] {
        with_game(GAME, &format!("--view {view}"), |command| command.fails_with(cause));
    }
}

#[test]
fn a_picture_has_every_stone_and_colour_only_where_it_is_wanted() {
    let svg = tempfile::NamedTempFile::new().unwrap();
    let options = format!("--view policy,ownership --svg {}", svg.path().display());
    let plain =
        with_game(GAME, &options, |command| command.env_remove("CLICOLOR_FORCE").succeeds().stdout);
    let row = plain.lines().find(|line| line.starts_with("16 ")).unwrap();
    assert_eq!([3, 9, 15].map(|column| row.as_bytes()[4 + 3 * column]), *b"OXX");
    assert!(!plain.contains('\x1b'));
    let forced = with_game(GAME, "", |command| {
        command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").succeeds()
    });
    assert!(forced.stdout.contains("\x1b[48;2;"));
    assert_eq!(std::fs::read_to_string(svg).unwrap().matches(r#"r=".47""#).count(), 2 * 7);
}
