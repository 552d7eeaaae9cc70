//! `hayago accuracy`.

use std::{num::NonZero, path::PathBuf};

use crate::{
    accuracy::{Accuracy, Counts, PHASE_MOVES},
    go::{Game, Outcome},
    rollout::Linear,
    sgf,
};
use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::json;

use super::{Options, or_skip, print, progress_bar, read_games};

#[derive(Args)]
pub struct Arguments {
    /// SGF files or collections, plain or .bz2, or folders of them
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Take this many positions, spread over the games [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<NonZero<usize>>,
    /// Average the network over the 8 symmetries
    #[arg(long)]
    symmetries: bool,
    /// What to score
    #[arg(long, value_enum, default_value = "network")]
    of: Subject,
}

#[derive(Clone, Copy, ValueEnum)]
enum Subject {
    /// The network's policy and value
    Network,
    /// The rollout policy
    Rollout,
    /// The tree policy
    Tree,
    /// The mean result of 100 rollouts, as a value
    RolloutValue,
    /// The count, on the games that have a margin
    Count,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    if let Subject::Count = arguments.of {
        return count(arguments, options);
    }
    let corpus = read_games(&arguments.files, options)?;
    let indices = corpus.spread(arguments.limit.map_or(usize::MAX, NonZero::get));
    let linear = |policy| -> Result<_> {
        let patterns = options.patterns(None)?;
        let sums =
            options.pool()?.install(|| Accuracy::of_linear(&patterns, policy, &corpus, &indices));
        Ok((sums, Some(sums.top1()), None))
    };
    let (sums, top1, value_mse) = match arguments.of {
        Subject::Rollout => linear(Linear::Rollout)?,
        Subject::Tree => linear(Linear::Tree)?,
        Subject::RolloutValue => {
            let patterns = options.patterns(None)?;
            let sums = options
                .pool()?
                .install(|| Accuracy::of_rollouts(&patterns, &corpus, &indices, options.seed()));
            (sums, None, sums.value_mse())
        }
        Subject::Network | Subject::Count => {
            let network = options.source(None)?;
            let (backend, bar) = (options.backend(&network)?, progress_bar(indices.len())?);
            let progress = |done: usize| bar.set_position(done as u64);
            let measure = || {
                Accuracy::measure(
                    backend.as_ref(),
                    &corpus,
                    &indices,
                    arguments.symmetries,
                    progress,
                )
            };
            let (sums, heads) = (options.pool()?.install(measure)?, network.summary());
            (
                sums,
                heads.has_policy.then(|| sums.top1()),
                sums.value_mse().filter(|_| heads.has_value),
            )
        }
    };
    let by_move = value_mse.map(|_| sums.value_mse_by_move());
    let shown = |errors: [Option<f64>; _]| {
        errors.map(|mse| mse.map_or("-".into(), |mse| format!("{mse:.3}"))).join(" ")
    };
    let lines = [
        Some(format!("positions  {}", sums.positions)),
        top1.map(|top1| format!("top-1      {:.2}%", 100.0 * top1)),
        value_mse
            .map(|mse| format!("value MSE  {mse:.4} over the {} with a result", sums.decided())),
        by_move.map(|errors| format!("by {PHASE_MOVES} moves {}", shown(errors))),
    ];
    let json = json!({ "positions": sums.positions, "top1": top1, "value_mse": value_mse, "value_mse_by_move": by_move });
    print(options, &json, lines.into_iter().flatten().collect::<Vec<_>>().join("\n"))
}

fn count(arguments: &Arguments, options: &Options) -> Result<()> {
    let if_counted = |record: sgf::Record, defaults: &Game| {
        record.game_before(None, defaults).map_err(|cause| cause.to_string())?;
        Ok(matches!(record.outcome, Some(Outcome::Score(_))).then_some(record))
    };
    let games = options.pool()?.install(|| sgf::read_each(&arguments.files, if_counted))?;
    let mut records: Vec<_> = games.into_iter().filter_map(or_skip).flatten().collect();
    ensure!(!records.is_empty(), "the files hold no game that was counted");
    records.truncate(arguments.limit.map_or(usize::MAX, NonZero::get));
    let patterns = options.patterns(None)?;
    let counts = options.pool()?.install(|| Counts::measure(&patterns, &records, options.seed()));
    let [winners, close] =
        [counts.winners, counts.within_a_point].map(|n| 100.0 * n as f64 / counts.games as f64);
    let text = format!(
        "of {} counted games, the winner of {winners:.1}%, and within a point in {close:.1}%",
        counts.games
    );
    print(options, &json!(counts), text)
}
