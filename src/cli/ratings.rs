//! `hayago ratings`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{Options, log, print, standings};
use crate::matches::Results;

#[derive(Args)]
pub struct Arguments {
    /// Folders of any matches; players with the same name are one
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Draw the ratings
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    let results = Results::of_folders(&arguments.folders)?;
    if results.ratings().is_none() {
        log("there are no ratings until pairs of games link every player to the first");
    }
    print(options, &standings::json(&results), standings::table(&results)?.trim_end())?;
    arguments.svg.iter().try_for_each(|path| standings::draw(&results, path))
}
