//! Whole sets of rules, as servers and GUIs name them.

use std::str::FromStr;

use super::{Error, KoRule, Scoring};

/// What White receives for Black's handicap stones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compensation {
    /// Nothing.
    None,
    /// A point for each but the first.
    AllButOne,
    /// A point for each.
    #[default]
    All,
}

/// A way of counting, a ko rule and a compensation. Suicide is never legal, and no group is taxed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ruleset {
    /// How the game is counted.
    pub scoring: Scoring,
    /// Which repetitions are forbidden.
    pub ko: KoRule,
    /// What a handicap earns White.
    pub compensation: Compensation,
}

impl FromStr for Ruleset {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        use {Compensation as Gets, KoRule as Ko};
        let (scoring, ko, compensation) =
            match name.trim().to_ascii_lowercase().replace(['_', ' '], "-").as_str() {
                "chinese" => (Scoring::Chinese, Ko::Simple, Gets::All),
                "chinese-ogs" | "chinese-kgs" => (Scoring::Chinese, Ko::Positional, Gets::All),
                "japanese" | "korean" => (Scoring::Japanese, Ko::Simple, Gets::None),
                "tromp-taylor" => (Scoring::TrompTaylor, Ko::Positional, Gets::None),
                "aga" | "bga" | "french" => (Scoring::Chinese, Ko::Situational, Gets::AllButOne),
                "new-zealand" | "nz" => (Scoring::Chinese, Ko::Situational, Gets::None),
                _ => return Err(Error::Ruleset(name.into())),
            };
        Ok(Self { scoring, ko, compensation })
    }
}
