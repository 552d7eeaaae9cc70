//! A player, as the command line spells it.

use std::{fmt::Display, ops::RangeInclusive, str::FromStr};

use crate::{engine::Settings, search::MAX_VISITS};

/// How a player picks its moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    /// Uniformly among the legal moves that fill no own eye; it passes when there is none.
    Random,
    /// By the network, with or without search.
    Engine(Settings),
}

/// One side of a match: `policy`, `random` or `key=value,...`.
#[derive(Clone, Debug, PartialEq)]
pub struct Player {
    /// The text that it was read from.
    pub spelling: String,
    /// `name=`, or else the spelling.
    pub name: String,
    /// How it plays.
    pub strategy: Strategy,
}

impl Player {
    /// Its visits a move; 0 if it uses no network.
    pub fn visits(&self) -> u32 {
        match self.strategy {
            Strategy::Random => 0,
            Strategy::Engine(settings) => settings.visits,
        }
    }
}

fn within<T: FromStr + PartialOrd + Display>(
    key: &str,
    text: &str,
    range: RangeInclusive<T>,
) -> Result<T, String> {
    let value = text.parse().ok().filter(|value| range.contains(value));
    value.ok_or_else(|| {
        format!("{key} must be from {} to {}, not {text:?}", range.start(), range.end())
    })
}

fn set(settings: &mut Settings, key: &str, text: &str) -> Result<(), String> {
    match key {
        "visits" => settings.visits = within(key, text, 1..=MAX_VISITS)?,
        "cpuct" => settings.puct.exploration = within(key, text, 0.0..=100.0)?,
        "fpu" => settings.puct.first_play_penalty = within(key, text, 0.0..=2.0)?,
        "virtual-loss" => settings.puct.virtual_loss = within(key, text, 0.1..=100.0)?,
        "resign" => settings.resign_below = within(key, text, -1.0..=0.0)?,
        _ => {
            return Err(format!(
                "{key:?} is not one of name, visits, cpuct, fpu, virtual-loss and resign"
            ));
        }
    }
    Ok(())
}

impl FromStr for Player {
    type Err = String;

    fn from_str(spelling: &str) -> Result<Self, String> {
        let mut parts = spelling.split(',').map(str::trim).peekable();
        let mut strategy = match parts.next_if(|part| !part.contains('=')) {
            Some("random") => Strategy::Random,
            Some("policy") => Strategy::Engine(Settings { visits: 1, ..Settings::default() }),
            Some(other) => return Err(format!("{other:?} is not policy, random or key=value,...")),
            None => Strategy::Engine(Settings::default()),
        };
        let mut name = spelling;
        for part in parts {
            match (part.split_once('='), &mut strategy) {
                (Some(("name", text)), _) if !text.is_empty() => name = text,
                (Some((key, text)), Strategy::Engine(settings)) if !text.is_empty() => {
                    set(settings, key, text)?
                }
                (Some((key, text)), _) if !text.is_empty() => {
                    return Err(format!("random takes no {key:?}"));
                }
                _ => return Err(format!("{part:?} is not key=value")),
            }
        }
        Ok(Self { spelling: spelling.into(), name: name.into(), strategy })
    }
}
