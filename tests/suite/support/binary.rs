//! Runs the `hayago` binary as a user would.

use std::{
    assert_matches,
    io::Write,
    process::{Command, Stdio},
};

/// With the words of `arguments`. Paths are added with `arg`.
pub fn hayago(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hayago"));
    // A real GPU is hidden, so that the tests mean the same on every machine.
    command.args(arguments.split_whitespace()).env("CUDA_VISIBLE_DEVICES", "");
    command
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    fn feed(&mut self, input: &[u8]) -> Ran;

    #[track_caller]
    fn succeeds(&mut self) -> Ran {
        let ran = self.feed(b"");
        assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
        ran
    }

    fn json(&mut self) -> serde_json::Value;

    /// With an error, and not with a panic or a signal.
    #[track_caller]
    fn fails_with(&mut self, message: &str) -> Ran {
        let ran = self.feed(b"");
        assert_matches!(ran.code, Some(1 | 2), "exit {:?}: {}", ran.code, ran.stderr);
        assert!(ran.stderr.contains(message), "no {message:?} in {}", ran.stderr);
        ran
    }
}

impl Run for Command {
    fn feed(&mut self, input: &[u8]) -> Ran {
        let mut child = self
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    fn json(&mut self) -> serde_json::Value {
        serde_json::from_str(&self.arg("--json").succeeds().stdout).unwrap()
    }
}

/// The replies of a GTP engine to commands separated by `/`, each with its `=` or `?`.
pub fn converse(engine: &mut Command, commands: &str) -> Vec<String> {
    let ran = engine.feed(commands.replace(" / ", "\n").as_bytes());
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    ran.stdout.split_terminator("\n\n").map(|reply| reply.trim_end().to_owned()).collect()
}
