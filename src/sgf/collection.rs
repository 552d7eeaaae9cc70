//! Many games, of which a bad one is named and stops no other.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Error, Record, files, parse::interpret, read_text, syntax::MainLines};
use crate::go::{Game, Size};

/// A game that was left out, and why.
#[derive(Debug, thiserror::Error)]
#[error("{source_name}, game {number}: {cause}")]
pub struct Skipped {
    source_name: String,
    number: usize,
    cause: String,
}

/// A file or folder that was asked for by name, and gave no games at all.
#[derive(Debug, thiserror::Error)]
#[error("{name}: {cause}")]
pub struct Unreadable {
    name: String,
    cause: Error,
}

type Games<T> = Result<Vec<Result<T, Skipped>>, Unreadable>;

/// What `convert` makes of each game in `text`. It also gets an empty game with the default rules.
pub fn convert_text<T: Send>(
    name: &str,
    text: &str,
    convert: &(impl Fn(Record, &Game) -> Result<T, String> + Sync),
) -> Games<T> {
    let defaults = Game::new(Size::FULL);
    let one = |(properties, number): (Result<Vec<_>, Error>, usize)| {
        let record = properties.and_then(|properties| interpret(&properties));
        let game = record.map_err(|error| error.to_string()).and_then(|at| convert(at, &defaults));
        (number, game.map_err(|cause| Skipped { source_name: name.into(), number, cause }))
    };
    // Only finding the games is serial. Reading and replaying them is most of the work.
    let mut games: Vec<_> = MainLines::new(text).zip(1..).par_bridge().map(one).collect();
    games.sort_by_key(|game| game.0);
    if games.is_empty() {
        Err(Unreadable { name: name.into(), cause: Error::NoGame })
    } else {
        Ok(games.into_iter().map(|game| game.1).collect())
    }
}

/// The same for files and folders, in parallel. A bad file in a folder counts as one bad game.
pub fn read_each<T: Send>(
    paths: &[impl AsRef<Path> + Sync],
    convert: impl Fn(Record, &Game) -> Result<T, String> + Sync,
) -> Games<T> {
    let failed = |path: &Path, cause| Unreadable { name: path.display().to_string(), cause };
    let mut listed = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        let found = files(path).map_err(|cause| failed(path, cause))?;
        listed.extend(found.into_iter().map(|file| (file != path, file)));
    }
    let read = |(is_in_folder, path): (bool, PathBuf)| {
        let text = read_text(&path).map_err(|cause| failed(&path, cause));
        match text.and_then(|text| convert_text(&path.display().to_string(), &text, &convert)) {
            Err(Unreadable { name, cause }) if is_in_folder => {
                Ok(vec![Err(Skipped { source_name: name, number: 1, cause: cause.to_string() })])
            }
            games => games,
        }
    };
    let games: Vec<_> = listed.into_par_iter().map(read).collect::<Result<_, _>>()?;
    Ok(games.into_iter().flatten().collect())
}
