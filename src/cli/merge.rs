//! `hayago merge`.

use std::{collections::BTreeMap, path::PathBuf};

use crate::matches::{Folder, Manifest};
use anyhow::{Result, ensure};
use clap::Args;

use super::{
    Options, print,
    standings::{self, Statistics},
};

#[derive(Args)]
pub struct Arguments {
    /// Folders of one match, such as its shards
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Gather the games in this folder, which may hold some already
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    statistics: Statistics,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    let (first, out) = (&arguments.folders[0], arguments.out.as_ref());
    let manifest = Manifest::require_in(first)?;
    let (players, schedule) = manifest.lineup(first)?;
    let mut results = arguments.statistics.results(players.iter(), schedule)?;
    // Everything is checked before anything is written.
    let mut sources = BTreeMap::<usize, &PathBuf>::new();
    let begun = out.map(|out| Manifest::read(out)).transpose()?.flatten().and(out);
    for path in begun.into_iter().chain(&arguments.folders) {
        Manifest::require_in(path)?.require(&manifest, path)?;
        for number in Folder::numbers(path)? {
            let (record, known) =
                (Folder::read(path, number)?, *sources.entry(number).or_insert(path));
            ensure!(
                known == path || Folder::read(known, number)? == record,
                "{} and {} hold different games as number {}",
                known.display(),
                path.display(),
                number + 1
            );
            results.add(number, &record);
        }
    }
    let folder = out.map(|out| Folder::open(out, &manifest)).transpose()?;
    if let Some(folder) = &folder {
        sources.iter().try_for_each(|(&number, path)| folder.copy(path, number))?;
    }
    print(options, &standings::json(&results), standings::table(&results)?.trim_end())?;
    arguments.statistics.draw(&results, out.map(PathBuf::as_path))
}
