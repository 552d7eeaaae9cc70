//! GNU Go, the oracle for the rules.

use std::{collections::BTreeSet, process::Command};

use hayago::go::KoRule;

pub fn gnugo(rule: KoRule) -> Command {
    let mut command = Command::new("gnugo");
    // Debian installs it among the games.
    command.env("PATH", format!("{}:/usr/games", std::env::var("PATH").unwrap()));
    command.args(["--mode", "gtp", "--chinese-rules"]).args(match rule {
        KoRule::Simple => None,
        KoRule::Positional => Some("--positional-superko"),
        KoRule::Situational => Some("--situational-superko"),
    });
    command
}

/// A reply's words, in a form that ignores their order.
pub fn words(reply: &str) -> BTreeSet<&str> {
    reply.split_whitespace().collect()
}
