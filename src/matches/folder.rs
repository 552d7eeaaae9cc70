//! A match's folder: `match.json`, and one SGF for each finished game.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::{Error, Finished, Match, Openings, scheduler::BACKLOG};
use crate::{
    engine::Player,
    sgf::{self, Record},
    storage::{partial_path, write_whole},
};

const FORMAT_VERSION: u64 = 2;
const MANIFEST: &str = "match.json";
const LOCK: &str = "match.lock";
/// Room for a long game's record, in whole disk blocks.
const GAME_BYTES: usize = 8 << 10;

fn fault(path: &Path, cause: impl ToString) -> Error {
    Error::Folder { path: path.into(), cause: cause.to_string() }
}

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
        let text = sgf::read_text(&file).map_err(|cause| fault(&file, cause))?;
        let mut found: Value = serde_json::from_str(&text).map_err(|cause| fault(&file, cause))?;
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
                return Err(fault(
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

    /// The players, and whether they play a gauntlet.
    pub fn lineup(&self) -> Option<(Vec<Player>, bool)> {
        let spellings = self.0["players"].as_array().filter(|players| players.len() > 1)?;
        let players = spellings.iter().map(|spelling| spelling.as_str()?.parse().ok());
        Some((players.collect::<Option<_>>()?, self.0["gauntlet"].as_bool()?))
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
            Some(key) => Err(fault(
                folder,
                format!("it holds a match with {key} {}, not {}", self.0[key], wanted.0[key]),
            )),
            None => Ok(()),
        }
    }
}

/// Whether `path` has this match already. Anything else in it is an error.
fn holds(path: &Path, manifest: &Manifest) -> Result<bool, Error> {
    if let Some(found) = Manifest::read(path)? {
        return found.require(manifest, path).map(|()| true);
    }
    // A kill during the first start may leave these, the last under format 1.
    let ours = [path.join(LOCK), partial_path(&path.join(MANIFEST)), path.join("match.partial")];
    let mut entries = fs::read_dir(path).map_err(|cause| fault(path, cause))?.flatten();
    match entries.find(|entry| !ours.contains(&entry.path())) {
        Some(_) => Err(fault(path, "the folder is not empty and holds no match")),
        None => Ok(false),
    }
}

fn game_path(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("game-{:06}.sgf", number + 1))
}

/// A folder that this process alone may write a match to.
pub struct Folder {
    path: PathBuf,
    /// It also holds disk space in reserve.
    lock: File,
}

impl Folder {
    /// Makes the folder, or opens it if it holds this same match. Any other folder that is not
    /// empty is refused and left alone.
    pub fn open(path: &Path, manifest: &Manifest) -> Result<Self, Error> {
        let failed = |cause: io::Error| fault(path, cause);
        fs::create_dir_all(path).map_err(failed)?;
        holds(path, manifest)?;
        let lock =
            File::options().create(true).append(true).open(path.join(LOCK)).map_err(failed)?;
        lock.try_lock().map_err(|refusal| match refusal {
            TryLockError::WouldBlock => fault(path, "another match is using the folder"),
            TryLockError::Error(cause) => failed(cause),
        })?;
        // Asked again, now that no other process can be changing the answer.
        if !holds(path, manifest)? {
            write_whole(&path.join(MANIFEST), format!("{:#}\n", manifest.0).as_bytes())
                .map_err(failed)?;
        }
        Ok(Self { path: path.into(), lock })
    }

    /// Sets aside room for the games that so many threads can finish before they hear of a full disk.
    pub fn reserve(&self, threads: usize) -> Result<(), Error> {
        let room = vec![b' '; GAME_BYTES * (BACKLOG + threads + 1)];
        let reserved =
            self.lock.set_len(0).and_then(|()| io::Write::write_all(&mut &self.lock, &room));
        reserved.map_err(|cause| fault(&self.path, cause))
    }

    /// The numbers of the games in a folder, in order.
    pub fn numbers(folder: &Path) -> Result<Vec<usize>, Error> {
        let mut numbers = Vec::new();
        for entry in fs::read_dir(folder).map_err(|cause| fault(folder, cause))? {
            let path = entry.map_err(|cause| fault(folder, cause))?.path();
            let number = || {
                path.file_stem()?
                    .to_str()?
                    .strip_prefix("game-")?
                    .parse::<u32>()
                    .ok()?
                    .checked_sub(1)
            };
            numbers
                .extend(number().map(|at| at as usize).filter(|&at| path == game_path(folder, at)));
        }
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// One game of a folder.
    pub fn read(folder: &Path, number: usize) -> Result<Record, Error> {
        let path = game_path(folder, number);
        let record = sgf::read_first(&path).map_err(|cause| fault(&path, cause))?;
        if record.outcome.is_some() {
            Ok(record)
        } else {
            Err(fault(&path, "the game has no result"))
        }
    }

    /// Stores a finished game. If the disk is full, that is an error even when the reserve was
    /// enough; the flag says whether it was.
    pub fn save(&self, game: &Finished) -> Result<(), (Error, bool)> {
        let (path, text) = (game_path(&self.path, game.number), game.record.to_string());
        write_whole(&path, text.as_bytes()).map_err(|cause| {
            let is_saved =
                self.lock.set_len(0).and_then(|()| write_whole(&path, text.as_bytes())).is_ok();
            (fault(&path, cause), is_saved)
        })
    }

    /// Copies a game from another folder of this match, unless it is here already.
    pub fn copy(&self, from: &Path, number: usize) -> Result<(), Error> {
        let (source, target) = (game_path(from, number), game_path(&self.path, number));
        if target.exists() {
            return Ok(());
        }
        let bytes = fs::read(&source).map_err(|cause| fault(&source, cause))?;
        write_whole(&target, &bytes).map_err(|cause| fault(&target, cause))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = self.lock.set_len(0);
    }
}
