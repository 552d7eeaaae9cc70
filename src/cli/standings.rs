//! A match's results, as a table, as JSON and as a picture.

use std::{
    fmt::{self, Write},
    path::{Path, PathBuf},
};

use crate::{
    engine::Player,
    matches::{Results, Schedule},
    stats::{Estimate, Sprt},
};
use anyhow::{Result, anyhow, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::save;

/// The table names this many, and the JSON all.
const FORFEITS_SHOWN: usize = 10;

#[derive(Args)]
pub struct Statistics {
    /// Test whether the first player leads by ELO0 or by ELO1, and stop once that is known
    #[arg(long, value_name = "ELO0,ELO1[,ALPHA,BETA]", allow_hyphen_values = true)]
    pub sprt: Option<Sprt>,
    /// Draw the rating and the SPRT's trace [default: match.svg in the folder]
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

impl Statistics {
    pub fn results<'a>(
        &self,
        players: impl Iterator<Item = &'a Player>,
        schedule: Schedule,
    ) -> Result<Results> {
        let names: Vec<String> = players.map(|player| player.name.clone()).collect();
        ensure!(
            self.sprt.is_none() || names.len() == 2,
            "--sprt compares two players, not {}",
            names.len()
        );
        Ok(Results::new(names, schedule, self.sprt))
    }

    pub fn draw(&self, results: &Results, folder: Option<&Path>) -> Result<()> {
        let path = self.svg.clone().or(folder.map(|at| at.join("match.svg")));
        path.map_or(Ok(()), |path| draw(results, &path))
    }
}

pub fn draw(results: &Results, path: &Path) -> Result<()> {
    save(path, results.chart().map_err(|cause| anyhow!(cause))?)
}

fn elo(Estimate { elo, low, high }: Estimate) -> String {
    format!("{elo:+.0} Elo ({low:+.0} to {high:+.0})")
}

/// For the progress bar.
pub fn line(results: &Results) -> String {
    let [losses, draws, wins] = results.record_of(0);
    let mut line = format!("{wins}-{losses}");
    if draws > 0 {
        line += &format!("-{draws}");
    }
    if let [(_, _, pairs)] = results.pairings().take(2).collect::<Vec<_>>()[..] {
        line.extend(pairs.elo().map(|lead| format!(", {}", elo(lead))));
    }
    line.extend(results.test().map(|test| format!(", LLR {:.2}", test.sprt.ratio(&test.pairs))));
    line
}

pub fn json(results: &Results) -> Value {
    let (names, ratings) = (results.names(), results.ratings());
    let players = names
        .iter()
        .enumerate()
        .map(|(index, name)| json!({ "name": name, "wins": results.record_of(index)[2] }));
    let pairings = results.pairings().map(|(players, [losses, draws, wins], pairs)| {
        json!({
            "players": players, "wins": wins, "draws": draws, "losses": losses,
            "pairs": pairs, "elo": pairs.elo(), "los": pairs.superiority(),
        })
    });
    let forfeits = results.forfeits().iter().map(|(number, forfeit)| {
        json!({ "game": number + 1, "player": forfeit.player, "reason": forfeit.reason })
    });
    let sprt = results.test().map(|test| {
        let mut json = json!(test.sprt);
        (json["llr"], json["bounds"]) =
            (json!(test.sprt.ratio(&test.pairs)), json!(test.sprt.bounds()));
        (json["pairs"], json["accepted"]) = (json!(test.pairs.count()), json!(test.verdict));
        json
    });
    json!({
        "players": players.collect::<Vec<_>>(),
        "games": results.games(),
        "draws": results.pairings().map(|(_, games, _)| games[1]).sum::<usize>(),
        "pairings": pairings.collect::<Vec<_>>(),
        "ratings": ratings,
        "sprt": sprt,
        "duplicates": results.duplicates(),
        "forfeits": forfeits.collect::<Vec<_>>(),
    })
}

pub fn table(results: &Results) -> Result<String, fmt::Error> {
    let names: Vec<String> =
        results.names().iter().map(|name| name.replace(char::is_control, " ")).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let (mut text, ratings) = (String::new(), results.ratings().filter(|_| names.len() > 2));
    for (index, name) in names.iter().enumerate() {
        let [losses, draws, wins] = results.record_of(index);
        let games = losses + draws + wins;
        write!(
            text,
            "{name:width$}  won {wins} of {games} ({:.1}%)",
            100.0 * wins as f64 / games.max(1) as f64
        )?;
        match &ratings {
            Some(_) if index == 0 => writeln!(text, "  0 Elo")?,
            Some(ratings) => writeln!(text, "  {}", elo(ratings[index]))?,
            None => writeln!(text)?,
        }
    }
    for ([first, second], [losses, draws, wins], pairs) in results.pairings() {
        write!(text, "{} against {}: {wins}-{losses}", names[first], names[second])?;
        if draws > 0 {
            write!(text, ", {draws} drawn")?;
        }
        if let Some((lead, superiority)) = pairs.elo().zip(pairs.superiority()) {
            write!(text, ", {}, LOS {:.1}%", elo(lead), 100.0 * superiority)?;
        }
        writeln!(text)?;
    }
    if let Some(test) = results.test() {
        let (Sprt { elo0, elo1, .. }, [lower, upper]) = (test.sprt, test.sprt.bounds());
        let verdict =
            test.verdict.map_or("undecided".into(), |accepted| format!("{accepted:?} accepted"));
        let (ratio, pairs) = (test.sprt.ratio(&test.pairs), test.pairs.count());
        writeln!(
            text,
            "SPRT of {elo0} against {elo1} Elo: {verdict} after {pairs} pairs, LLR {ratio:.2} ({lower:.2} to {upper:.2})"
        )?;
    }
    if results.duplicates() > 0 {
        writeln!(
            text,
            "{} games are duplicates of earlier ones, so the intervals are too narrow",
            results.duplicates()
        )?;
    }
    for (number, forfeit) in results.forfeits().iter().take(FORFEITS_SHOWN) {
        writeln!(
            text,
            "{} forfeited game {}: {}",
            names[forfeit.player],
            number + 1,
            forfeit.reason
        )?;
    }
    if let Some(more) =
        results.forfeits().len().checked_sub(FORFEITS_SHOWN).filter(|&more| more > 0)
    {
        writeln!(text, "and {more} more forfeits")?;
    }
    Ok(text)
}
