//! A process that is spoken to a line at a time.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, ExitStatus, Stdio},
};

pub struct Dialogue(Child, Lines<BufReader<ChildStdout>>);

impl Dialogue {
    pub fn start(command: &mut Command) -> Self {
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self(child, lines)
    }

    pub fn say(&mut self, line: &str) {
        writeln!(self.0.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    pub fn hear(&mut self) -> String {
        self.1.next().unwrap().unwrap()
    }

    /// The lines before the next empty one.
    pub fn paragraph(&mut self) -> Vec<String> {
        std::iter::repeat_with(|| self.hear()).take_while(|line| !line.is_empty()).collect()
    }

    /// Ends its input, and waits.
    pub fn finish(&mut self) -> ExitStatus {
        self.0.stdin.take();
        self.1.by_ref().for_each(drop);
        self.0.wait().unwrap()
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
