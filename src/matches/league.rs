//! Several matches as one, in which a name is a player.

use std::path::{Path, PathBuf};

use super::{Error, Folder, Manifest, Results, Schedule};

/// The index of `item`, which is added if need be.
fn place<T: PartialEq>(known: &mut Vec<T>, item: T) -> usize {
    known.iter().position(|other| *other == item).unwrap_or_else(|| {
        known.push(item);
        known.len() - 1
    })
}

/// One folder's pairings, each as the league's and whether its players are the other way round there.
struct Part<'a> {
    folder: &'a Path,
    schedule: Schedule,
    pairings: Vec<(usize, bool)>,
}

impl Results {
    /// The games of all these folders. Pairs stay pairs, but the games get new numbers.
    pub fn of_folders(folders: &[PathBuf]) -> Result<Self, Error> {
        let (mut names, mut pairings, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        for folder in folders {
            let (players, schedule) = Manifest::require_in(folder)?.lineup(folder)?;
            let players: Vec<_> =
                players.into_iter().map(|at| place(&mut names, at.name)).collect();
            let pool = |pairing: &[usize; 2]| match pairing.map(|player| players[player]) {
                [first, second] if first == second => Err(Error::in_folder(
                    folder,
                    format!("two players are named {:?}", names[first]),
                )),
                [first, second] => Ok((
                    place(&mut pairings, [first.min(second), first.max(second)]),
                    first > second,
                )),
            };
            let pairings = schedule.pairings().iter().map(pool).collect::<Result<_, _>>()?;
            parts.push(Part { folder, schedule, pairings });
        }
        let (mut rounds, league) = (vec![0; pairings.len()], Schedule::of(pairings));
        let mut results = Self::new(names, league.clone(), None);
        for Part { folder, schedule, pairings } in parts {
            for pair in Folder::numbers(folder)?.chunk_by(|a, b| a / 2 == b / 2) {
                let (pairing, is_swapped) = pairings[schedule.fixture(pair[0]).pairing];
                let first = league.number(rounds[pairing], pairing);
                rounds[pairing] += 1;
                for &number in pair {
                    let second = (number % 2) ^ usize::from(is_swapped);
                    results.add(first + second, &Folder::read(folder, number)?);
                }
            }
        }
        Ok(results)
    }
}
