use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use hayago::{Input, go::Move, net::Runner};

use crate::support::{binary::Run, cpu_backend, game_from};

const PREAMBLE: &str = "\
/* hayago: AlphaGo's networks for engines of your own. Generated from src/ffi/c; do not edit.
 *
 * Buffers belong to the caller, and none is used after the call returns. A pointer must be NULL or
 * valid for the size that its function states. NULL skips an output array, does nothing when it is
 * freed, and is otherwise an error unless the function says. Strings are UTF-8. No function unwinds.
 * A model cannot be used in the child of a fork.
 */";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn the_header_is_the_one_that_the_source_generates() {
    let mut config = cbindgen::Config {
        language: cbindgen::Language::C,
        header: Some(PREAMBLE.into()),
        include_guard: Some("HAYAGO_H".into()),
        cpp_compat: true,
        usize_is_size_t: true,
        ..Default::default()
    };
    config.enumeration.rename_variants = cbindgen::RenameRule::QualifiedScreamingSnakeCase;
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(root().join("src/ffi/c/mod.rs"));
    let (mut generated, path) = (Vec::new(), root().join("include/hayago.h"));
    builder.generate().unwrap().write(&mut generated);
    if std::env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    assert!(fs::read(path).unwrap() == generated, "run this test with UPDATE_HEADER=1");
}

/// The folder of the shared library that was built for this test. Only cargo knows it, and the
/// copy in `target/debug` may be another build's.
fn library_folder() -> PathBuf {
    let profile = if cfg!(debug_assertions) { "test" } else { "release" };
    let built = Command::new(env!("CARGO"))
        .args(["test", "--no-run", "--test", "suite", "--message-format", "json"])
        .args(["--profile", profile])
        .succeeds();
    let library = (built.stdout.lines())
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap())
        .find(|message| message["target"]["name"] == "hayago" && message["executable"].is_null())
        .unwrap();
    Path::new(library["filenames"][0].as_str().unwrap()).with_file_name("")
}

fn compile(compiler: &str, source: &str, folder: &Path) -> impl Fn() -> Command + use<> {
    let (libraries, program) = (library_folder(), folder.join(compiler));
    Command::new(compiler)
        .current_dir(root())
        .args([
            "-Wall",
            "-Wextra",
            "-Werror",
            "-pedantic",
            "-Iinclude",
            "-pthread",
            source,
            "-lhayago",
            "-L",
        ])
        .args([&libraries, Path::new("-o"), &program])
        .succeeds();
    move || {
        let mut command = Command::new(&program);
        command.env("LD_LIBRARY_PATH", &libraries).env("CUDA_VISIBLE_DEVICES", "");
        command
    }
}

#[test]
fn the_example_gets_the_back_ends_own_numbers_as_c_and_as_cpp() {
    let (folder, game) = (tempfile::tempdir().unwrap(), game_from("(;B[pd];W[dp];B[];W[qc])"));
    let output = Runner::new(&cpu_backend(1)).unwrap().evaluate(&[Input::of(&game)]).unwrap()[0];
    let moves = || game.moves().iter().map(|turn| Move::index(turn.1).to_string());
    for compiler in ["gcc", "g++"] {
        let example = compile(compiler, "examples/evaluate.c", folder.path());
        let printed = example().args(moves()).succeeds().stdout;
        let numbers: Vec<f32> =
            printed.split_whitespace().map(|word| word.parse().unwrap()).collect();
        assert_eq!((numbers[0], &numbers[1..]), (output.value, &output.policy[..]));
        example().args(["72", "72"]).fails_with("error 1: the point is occupied");
    }
}

#[test]
fn misuse_gets_a_code_and_a_message() {
    let folder = tempfile::tempdir().unwrap();
    let printed = compile("gcc", "tests/data/misuse.c", folder.path())().succeeds().stdout;
    let expected = [
        "2 cannot load missing",
        "1 the back end \"tpu\" is not",
        "1 precision is not UTF-8",
        "1 out is NULL",
        "1 komi \"NaN\"",
        "1 move 362 is not",
        "1 model is NULL",
        "1 planes is NULL",
        "1 a position is NULL",
        "1 a call takes at most",
        "1 komi NaN is not",
        "1 ticket is NULL",
        "360 legal, lead 353.5",
    ];
    assert_eq!(printed.lines().count(), expected.len(), "{printed}");
    printed
        .lines()
        .zip(expected)
        .for_each(|(line, start)| assert!(line.starts_with(start), "{line}"));
}
