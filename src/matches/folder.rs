//! A match's folder: `match.json`, and one SGF for each finished game.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::{Error, Finished, Match};
use crate::{go::Outcome, sgf};

const FORMAT_VERSION: u64 = 1;
const MANIFEST: &str = "match.json";
const LOCK: &str = "match.lock";
const PARTIAL: &str = "partial";

/// A folder that this process alone may write a match to.
pub struct Folder {
    path: PathBuf,
    _lock: File,
}

fn fault(path: &Path, cause: impl ToString) -> Error {
    Error::Folder { path: path.into(), cause: cause.to_string() }
}

/// A kill or a full disk leaves the whole file or none of it.
fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    let partial = path.with_extension(PARTIAL);
    let mut file = File::create(&partial)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    fs::rename(partial, path)
}

/// Whether `path` has this match already. Anything else in it is an error.
fn holds(path: &Path, manifest: &Value) -> Result<bool, Error> {
    let file = path.join(MANIFEST);
    if !file.exists() {
        // A kill during the first start may leave these two.
        let ours = [path.join(LOCK), file.with_extension(PARTIAL)];
        let mut entries = fs::read_dir(path).map_err(|cause| fault(path, cause))?.flatten();
        return match entries.find(|entry| !ours.contains(&entry.path())) {
            Some(_) => Err(fault(path, "the folder is not empty and holds no match")),
            None => Ok(false),
        };
    }
    let text = fs::read_to_string(&file).map_err(|cause| fault(&file, cause))?;
    let found: Value = serde_json::from_str(&text).map_err(|cause| fault(&file, cause))?;
    let settings = manifest.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
    match ["format_version"].into_iter().chain(settings).find(|&key| found[key] != manifest[key]) {
        Some(key) => Err(fault(
            path,
            format!("it holds a match with {key} {}, not {}", found[key], manifest[key]),
        )),
        None => Ok(true),
    }
}

impl Folder {
    /// Makes the folder, or opens it if it holds this same match, played with the weights that
    /// have this checksum. Any other folder that is not empty is refused and left alone.
    pub fn open(path: &Path, plan: &Match, weights_checksum: u32) -> Result<Self, Error> {
        let manifest = json!({
            "format_version": FORMAT_VERSION,
            "players": plan.players.each_ref().map(|player| &player.spelling),
            "weights_crc32": format!("{weights_checksum:08x}"),
            "size": plan.size.side(),
            "komi": plan.komi.to_string(),
            "ko": plan.ko_rule,
            "opening_moves": plan.opening_moves,
            "max_moves": plan.max_moves,
            "seed": plan.seed,
        });
        let failed = |cause: io::Error| fault(path, cause);
        fs::create_dir_all(path).map_err(failed)?;
        holds(path, &manifest)?;
        let lock = File::create(path.join(LOCK)).map_err(failed)?;
        lock.try_lock().map_err(|refusal| match refusal {
            TryLockError::WouldBlock => fault(path, "another match is using the folder"),
            TryLockError::Error(cause) => failed(cause),
        })?;
        // Asked again, now that no other process can be changing the answer.
        if !holds(path, &manifest)? {
            write_whole(&path.join(MANIFEST), &format!("{manifest:#}\n")).map_err(failed)?;
        }
        Ok(Self { path: path.into(), _lock: lock })
    }

    fn game_path(&self, number: usize) -> PathBuf {
        self.path.join(format!("game-{:06}.sgf", number + 1))
    }

    /// The result of game `number`, if it has been played.
    pub fn outcome(&self, number: usize) -> Result<Option<Outcome>, Error> {
        let path = self.game_path(number);
        if !path.exists() {
            return Ok(None);
        }
        let record = sgf::read_first(&path).map_err(|cause| fault(&path, cause))?;
        record.outcome.map(Some).ok_or_else(|| fault(&path, "the game has no result"))
    }

    /// Stores a finished game.
    pub fn save(&self, game: &Finished) -> Result<(), Error> {
        let path = self.game_path(game.number);
        write_whole(&path, &game.record.to_string()).map_err(|cause| fault(&path, cause))
    }
}
