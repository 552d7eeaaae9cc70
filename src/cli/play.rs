//! `hayago match`.

use std::{
    path::PathBuf,
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use crate::{
    engine,
    eval::Hardware,
    go::Size,
    matches::{Error, Finished, Folder, Manifest, Progress, Resources, Results, Shard},
    setup::Stable,
};
use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use serde_json::{Value, json};

use super::{
    log,
    options::Options,
    plan::Terms,
    print, progress_bar,
    standings::{self, Statistics},
    stop_on_signals,
};

/// A game with a core to itself also has a thread.
const MAX_DEDICATED: usize = 1024;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    terms: Terms,
    /// Save one SGF a game here; the same command again resumes
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Play only the Ith of N parts of the schedule; `merge` joins them
    #[arg(long, value_name = "I/N", conflicts_with = "sprt")]
    shard: Option<Shard>,
    /// Games at once [default: what fills the back ends, or one a thread with clocks or outside engines]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    concurrency: Option<u32>,
    #[command(flatten)]
    statistics: Statistics,
}

/// What this run has played.
#[derive(Default)]
struct Run {
    games: usize,
    moves: usize,
    first_move: Option<Duration>,
    /// By player: its seconds, and its turns.
    thought: Vec<(f64, usize)>,
}

impl Run {
    fn add(&mut self, game: &Finished, players: [usize; 2]) {
        for (player, (seconds, turns)) in players.into_iter().zip(game.thought) {
            self.thought[player].0 += seconds;
            self.thought[player].1 += turns;
        }
        self.games += 1;
        self.moves += game.record.moves().count();
        self.first_move =
            Some(self.first_move.map_or(game.first_move, |first| first.min(game.first_move)));
    }
}

fn store(folder: &Folder, game: &Finished) -> Result<(), Error> {
    folder.save(game).map_err(|(error, is_saved)| {
        if !is_saved {
            log(format_args!("game {} could not be saved; it is {}", game.number + 1, game.record));
        }
        error
    })
}

fn is_decided(results: &Results) -> bool {
    results.test().is_some_and(|test| test.verdict.is_some())
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    play(arguments, options, |stable| stable.open(), |_, _| {})
}

/// Plays on the hardware that `open` gives. `amend` may add to the JSON and the text.
pub fn play(
    arguments: &Arguments,
    options: &Options,
    open: impl FnOnce(&Stable) -> Result<Hardware>,
    amend: impl FnOnce(&mut Value, &mut String),
) -> Result<()> {
    let (launched, out, statistics) =
        (Instant::now(), arguments.out.as_deref(), &arguments.statistics);
    let (stored, mut stable) =
        (out.map(Manifest::read).transpose()?.flatten(), Stable::new(options));
    let is_old = stored.as_ref().is_some_and(Manifest::predates_rollouts);
    stable.continue_with(&stored.map(|stored| stored.weight_checksums()).unwrap_or_default())?;
    let (plan, checksums) =
        arguments.terms.plan(&mut stable, options, statistics.sprt.is_some(), is_old)?;
    let mut results =
        statistics.results(plan.players.iter().map(|at| &at.0), plan.schedule.clone())?;
    let (threads, concurrency) =
        (options.threads(), arguments.concurrency.map(|games| games as usize));
    ensure!(
        !plan.is_dedicated() || concurrency <= Some(MAX_DEDICATED),
        "with clocks or outside engines, at most {MAX_DEDICATED} games can run at once"
    );
    let hardware = match plan.start.position().size() {
        Size::FULL => open(&stable)?,
        size => {
            log(engine::without_network(size));
            Hardware(Vec::new())
        }
    };

    let folder =
        out.map(|path| Folder::open(path, &Manifest::new(&plan, &checksums))).transpose()?;
    if let Some(path) = out {
        for number in Folder::numbers(path)?.into_iter().filter(|&at| plan.schedule.has(at)) {
            results.add(number, &Folder::read(path, number)?);
        }
    }
    let is_due = |&number: &usize| {
        !results.has(number) && arguments.shard.is_none_or(|shard| shard.has(number))
    };
    let numbers: Vec<usize> =
        plan.schedule.numbers().filter(|_| !is_decided(&results)).filter(is_due).collect();
    if let Some(folder) = folder.as_ref().filter(|_| !numbers.is_empty()) {
        folder.reserve(concurrency.filter(|_| plan.is_dedicated()).unwrap_or(threads))?;
    }

    let (stop, bar) = (stop_on_signals()?, progress_bar(numbers.len())?);
    let mut run = Run { thought: vec![(0.0, 0); plan.players.len()], ..Run::default() };
    let (tree_bytes, cache_bytes) = (options.tree_bytes(), options.cache_bytes());
    let resources = Resources {
        hardware: &hardware,
        threads,
        concurrency,
        tree_bytes,
        cache_bytes,
        stop: &stop,
    };
    let started = Instant::now();
    let rates = |run: &Run, progress: Progress| {
        [run.games as f64, progress.evaluations as f64]
            .map(|count| count / started.elapsed().as_secs_f64())
    };
    let progress = plan.play(&numbers, resources, |game, progress| {
        if let Some(game) = game {
            folder.as_ref().map_or(Ok(()), |folder| store(folder, &game))?;
            results.add(game.number, &game.record);
            run.add(&game, plan.schedule.fixture(game.number).players);
            stop.fetch_or(is_decided(&results), Ordering::Relaxed);
        }
        if !bar.is_hidden() {
            let ([games, evaluations], score) = (rates(&run, progress), standings::line(&results));
            bar.set_position(run.games as u64);
            bar.set_message(format!(
                "{score}; {games:.2} games/s, {evaluations:.0} evaluations/s,"
            ));
        }
        Ok(())
    })?;
    let (seconds, [game_rate, evaluation_rate]) =
        (started.elapsed().as_secs_f64(), rates(&run, progress));
    drop(bar);

    let (mut json, mut text) = (standings::json(&results), standings::table(&results)?);
    let paces = (plan.is_dedicated() && run.games > 0).then(|| {
        run.thought.iter().map(|&(seconds, turns)| seconds / turns as f64).collect::<Vec<_>>()
    });
    let of_this_run = json!({
        "seconds_per_move": paces,
        "games_played": run.games,
        "moves": run.moves,
        "seconds": seconds,
        "first_move_seconds": run.first_move.map(|after| (started - launched + after).as_secs_f64()),
        "games_per_second": game_rate,
        "evaluations": progress.evaluations,
        "evaluations_per_second": evaluation_rate,
        "concurrency": progress.concurrency,
        "backend": hardware.0.iter().flatten().next().map(|backend| backend.capabilities()),
    });
    of_this_run
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, value)| json[key] = value.clone());
    if let Some(paces) = &paces {
        let shown = |pace: &f64| if pace.is_nan() { "-".into() } else { format!("{pace:.3}") };
        text += &format!(
            "seconds a move: {}\n",
            paces.iter().map(shown).collect::<Vec<_>>().join(", ")
        );
    }
    text += &format!("{} games and {} moves played in {seconds:.1} s: ", run.games, run.moves);
    text += &format!("{game_rate:.2} games/s, {evaluation_rate:.0} evaluations/s");
    amend(&mut json, &mut text);
    print(options, &json, text)?;
    statistics.draw(&results, out)?;
    let left = numbers.len() - run.games;
    let advice = if out.is_some() { "; the same command resumes" } else { "" };
    ensure!(left == 0 || is_decided(&results), "interrupted with {left} games to play{advice}");
    Ok(())
}
