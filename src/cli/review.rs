//! `hayago review`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::{
    Options, analysis::Searching, check_writable, log, options::GameFile, print, progress_bar, save,
};
use crate::{engine, go::Size, review::Review};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    file: GameFile,
    /// Write the report, a page that needs no other file
    #[arg(short, long, value_name = "FILE", required_unless_present = "sgf")]
    out: Option<PathBuf>,
    /// Write the game's main line, with comments and better variations
    #[arg(long, value_name = "FILE")]
    sgf: Option<PathBuf>,
    #[command(flatten)]
    searching: Searching,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    let Arguments { file, out, sgf, searching } = arguments;
    let review = file.read(Review::new)?;
    ensure!(out != sgf, "the page and the SGF need different files");
    for path in out.iter().chain(sgf) {
        file.check_is_not(path)?;
        check_writable(path)?;
    }
    let (resources, visits) = searching.resources(options)?;
    if review.size() != Size::FULL {
        log(engine::without_network(review.size()));
    }
    let bar = progress_bar(review.positions())?;
    let report = review.analyse(&resources, visits, || bar.inc(1))?;
    drop(bar);
    for (path, text) in [(out, report.page()), (sgf, report.sgf())] {
        let Some(path) = path else { continue };
        save(path, text)?;
    }
    print(options, &json!(report), report.summary())
}
