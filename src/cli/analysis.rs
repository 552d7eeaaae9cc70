//! `hayago analysis` and `hayago review`.

use std::{
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, value_parser};
use serde_json::json;

use super::{Options, log, options::GameFile, print, progress_bar};
use crate::{
    analysis::{self, Resources, Surveyor},
    engine::{self, Player, Strategy},
    go::Size,
    review::Review,
    search::MAX_VISITS,
    setup::Stable,
    storage,
};

#[derive(Args)]
pub struct Searching {
    /// Visits for each position, unless a query says
    #[arg(long, value_name = "N", default_value = "500", value_parser = value_parser!(u32).range(1..=i64::from(MAX_VISITS)))]
    visits: u32,
    /// How to search: paper or key=value,..., as in a match
    #[arg(long, value_name = "PLAYER")]
    player: Option<Player>,
}

impl Searching {
    fn resources(&self, options: &Options) -> Result<(Resources, u32)> {
        let player = self.player.clone().unwrap_or_default();
        let Strategy::Engine(settings, files) = &player.strategy else {
            bail!("{} cannot analyse", player.name)
        };
        ensure!(!player.is_timed(), "an analysis is limited by visits, not by a player's time");
        let (mut stable, threads, seed) = (Stable::new(options), options.threads(), options.seed());
        let models = stable.models(settings, files)?;
        let resources = Resources {
            evaluator: stable.open()?.evaluator(threads, options.cache_bytes(), seed)?,
            surveyor: Surveyor::new(models.patterns.clone())?,
            method: settings.method,
            models,
            threads,
            tree_bytes: options.tree_bytes(),
            seed,
        };
        Ok((resources, settings.visits.unwrap_or(self.visits)))
    }
}

pub fn serve(searching: &Searching, options: &Options) -> Result<()> {
    let (resources, visits) = searching.resources(options)?;
    // KaTrain shows that an engine is up when it logs this word.
    log("ready for queries");
    Ok(analysis::serve(&resources, visits, io::stdin().lock(), io::stdout())?)
}

#[derive(Args)]
pub struct Reviewing {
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

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

pub fn review(arguments: &Reviewing, options: &Options) -> Result<()> {
    let Reviewing { file, out, sgf, searching } = arguments;
    let review = file.read(Review::new)?;
    ensure!(out != sgf, "the page and the SGF need different files");
    for path in out.iter().chain(sgf) {
        file.check_is_not(path)?;
        storage::check_writable(path).with_context(|| cannot_write(path))?;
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
        storage::write_whole(path, text.as_bytes()).with_context(|| cannot_write(path))?;
    }
    print(options, &json!(report), report.summary())
}
