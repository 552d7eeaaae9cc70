//! A match's folder: `match.json`, and one SGF for each finished game.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use super::{Error, Finished, Manifest, manifest::MANIFEST, scheduler::BACKLOG};
use crate::{
    sgf::{self, Record},
    storage::{partial_path, write_whole},
};

const LOCK: &str = "match.lock";
/// Room for a long game's record, in whole disk blocks.
const GAME_BYTES: usize = 8 << 10;

/// Whether `path` has this match already. Anything else in it is an error.
fn holds(path: &Path, manifest: &Manifest) -> Result<bool, Error> {
    if let Some(found) = Manifest::read(path)? {
        return found.require(manifest, path).map(|()| true);
    }
    // A kill during the first start may leave these, the last under format 1.
    let ours = [path.join(LOCK), partial_path(&path.join(MANIFEST)), path.join("match.partial")];
    let mut entries = fs::read_dir(path).map_err(|cause| Error::in_folder(path, cause))?.flatten();
    match entries.find(|entry| !ours.contains(&entry.path())) {
        Some(_) => Err(Error::in_folder(path, "the folder is not empty and holds no match")),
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
        let failed = |cause: io::Error| Error::in_folder(path, cause);
        fs::create_dir_all(path).map_err(failed)?;
        holds(path, manifest)?;
        let lock =
            File::options().create(true).append(true).open(path.join(LOCK)).map_err(failed)?;
        lock.try_lock().map_err(|refusal| match refusal {
            TryLockError::WouldBlock => Error::in_folder(path, "another match is using the folder"),
            TryLockError::Error(cause) => failed(cause),
        })?;
        // Asked again, now that no other process can be changing the answer.
        if !holds(path, manifest)? {
            write_whole(&path.join(MANIFEST), manifest.to_string().as_bytes()).map_err(failed)?;
        }
        Ok(Self { path: path.into(), lock })
    }

    /// Sets aside room for the games that so many threads can finish before they hear of a full disk.
    pub fn reserve(&self, threads: usize) -> Result<(), Error> {
        let room = vec![b' '; GAME_BYTES * (BACKLOG + threads + 1)];
        let reserved =
            self.lock.set_len(0).and_then(|()| io::Write::write_all(&mut &self.lock, &room));
        reserved.map_err(|cause| Error::in_folder(&self.path, cause))
    }

    /// The numbers of the games in a folder, in order.
    pub fn numbers(folder: &Path) -> Result<Vec<usize>, Error> {
        let mut numbers = Vec::new();
        for entry in fs::read_dir(folder).map_err(|cause| Error::in_folder(folder, cause))? {
            let path = entry.map_err(|cause| Error::in_folder(folder, cause))?.path();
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
        let record = sgf::read_first(&path).map_err(|cause| Error::in_folder(&path, cause))?;
        if record.outcome.is_some() {
            Ok(record)
        } else {
            Err(Error::in_folder(&path, "the game has no result"))
        }
    }

    /// Stores a finished game. If the disk is full, that is an error even when the reserve was
    /// enough; the flag says whether it was.
    pub fn save(&self, game: &Finished) -> Result<(), (Error, bool)> {
        let (path, text) = (game_path(&self.path, game.number), game.record.to_string());
        write_whole(&path, text.as_bytes()).map_err(|cause| {
            let is_saved =
                self.lock.set_len(0).and_then(|()| write_whole(&path, text.as_bytes())).is_ok();
            (Error::in_folder(&path, cause), is_saved)
        })
    }

    /// Copies a game from another folder of this match, unless it is here already.
    pub fn copy(&self, from: &Path, number: usize) -> Result<(), Error> {
        let (source, target) = (game_path(from, number), game_path(&self.path, number));
        if target.exists() {
            return Ok(());
        }
        let bytes = fs::read(&source).map_err(|cause| Error::in_folder(&source, cause))?;
        write_whole(&target, &bytes).map_err(|cause| Error::in_folder(&target, cause))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = self.lock.set_len(0);
    }
}
