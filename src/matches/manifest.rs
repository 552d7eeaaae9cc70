//! `match.json`: what makes a folder's games one match.

use std::path::Path;

use serde_json::{Value, json};

use super::{Error, Match, Openings, Schedule};
use crate::{engine::Player, sgf};

const FORMAT_VERSION: u64 = 2;
pub(super) const MANIFEST: &str = "match.json";

/// The CRC-32s of the files that a match is played with.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "each is the files of its name")]
pub struct Checksums {
    pub weights: Vec<u32>,
    pub patterns: Vec<u32>,
    pub book: Option<u32>,
}

/// All that must be the same for two runs to be one match.
#[derive(Clone, Debug, PartialEq)]
pub struct Manifest(Value);

impl Manifest {
    /// For a match about to be played.
    pub fn new(plan: &Match, checksums: &Checksums) -> Self {
        let hex = |sums: &[u32]| {
            sums.iter().map(|sum| format!("{sum:08x}")).collect::<Vec<_>>().join(",")
        };
        let opening_moves = match &plan.openings {
            // A book's checksum covers its openings' lengths.
            Openings::None | Openings::Book(_) | Openings::Branching(_) => 0,
            Openings::Drawn(moves, _) => *moves,
        };
        Self(json!({
            "format_version": FORMAT_VERSION,
            "players": plan.players.iter().map(|(player, _)| &player.spelling).collect::<Vec<_>>(),
            "gauntlet": plan.schedule.is_gauntlet(),
            "weights_crc32": hex(&checksums.weights),
            "patterns_crc32": hex(&checksums.patterns),
            "book_crc32": hex(checksums.book.as_slice()),
            "size": plan.start.position().size().side(),
            "komi": plan.start.komi().to_string(),
            "handicap": plan.start.handicap(),
            "rules": plan.start.scoring(),
            "ko": plan.start.ko_rule(),
            "opening_moves": opening_moves,
            "max_moves": plan.max_moves,
            "seed": plan.seed,
        }))
    }

    /// The one in a folder, if it has one.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let file = folder.join(MANIFEST);
        if !file.exists() {
            return Ok(None);
        }
        let text = sgf::read_text(&file).map_err(|cause| Error::in_folder(&file, cause))?;
        let mut found: Value =
            serde_json::from_str(&text).map_err(|cause| Error::in_folder(&file, cause))?;
        let version = found["format_version"].clone();
        match (version.as_u64(), found.as_object_mut()) {
            (Some(FORMAT_VERSION), _) => {}
            // Format 1 had two players, no book and no handicap, and counted every stone as alive.
            (Some(1), Some(settings)) => {
                let implied = [
                    ("gauntlet", json!(false)),
                    ("book_crc32", json!("")),
                    ("handicap", json!(0)),
                    ("rules", json!("tromp-taylor")),
                ];
                settings.extend(implied.map(|(key, value)| (key.into(), value)));
            }
            _ => {
                return Err(Error::in_folder(
                    &file,
                    format!("its format_version is {version}, not 1 or {FORMAT_VERSION}"),
                ));
            }
        }
        Ok(Some(Self(found)))
    }

    /// Whether it is of format 1, whose players searched without rollouts.
    pub fn predates_rollouts(&self) -> bool {
        self.0["format_version"] == 1
    }

    /// The CRC-32s of its networks.
    pub fn weight_checksums(&self) -> Vec<u32> {
        let sums = self.0["weights_crc32"].as_str().unwrap_or_default().split(',');
        sums.filter_map(|sum| u32::from_str_radix(sum, 16).ok()).collect()
    }

    /// The same for a folder that must have one.
    pub fn require_in(folder: &Path) -> Result<Self, Error> {
        Self::read(folder)?.ok_or_else(|| Error::in_folder(folder, "it holds no match"))
    }

    /// The players of the match in `folder`, which this is from, and who meets whom.
    pub fn lineup(&self, folder: &Path) -> Result<(Vec<Player>, Schedule), Error> {
        let read = || {
            let spellings = self.0["players"].as_array().filter(|players| players.len() > 1)?;
            let schedule = Schedule::new(spellings.len(), self.0["gauntlet"].as_bool()?, 0);
            let players = spellings.iter().map(|spelling| spelling.as_str()?.parse().ok());
            Some((players.collect::<Option<_>>()?, schedule))
        };
        read().ok_or_else(|| Error::in_folder(folder, "it names no players"))
    }

    /// Says how the match in `folder`, which this is from, differs from the `wanted` one.
    pub fn require(&self, wanted: &Self, folder: &Path) -> Result<(), Error> {
        // Format 1 knew no patterns, and named its network even where nothing used one.
        let is_moot = |key: &str| {
            self.predates_rollouts()
                && (["format_version", "patterns_crc32"].contains(&key)
                    || key == "weights_crc32" && wanted.0[key] == "")
        };
        let keys = wanted
            .0
            .as_object()
            .into_iter()
            .flat_map(|settings| settings.keys().map(String::as_str));
        match ["players"]
            .into_iter()
            .chain(keys)
            .find(|&key| !is_moot(key) && self.0[key] != wanted.0[key])
        {
            Some(key) => Err(Error::in_folder(
                folder,
                format!("it holds a match with {key} {}, not {}", self.0[key], wanted.0[key]),
            )),
            None => Ok(()),
        }
    }
}

impl std::fmt::Display for Manifest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{:#}", self.0)
    }
}
