//! A game's review: every position analysed, the largest mistakes, and the network's blind spots.

mod report;
mod write;

use std::{
    ops::ControlFlow,
    sync::{Arc, OnceLock},
};

use anyhow::{Context, Result, anyhow, ensure};
pub use report::Report;
use report::Turn;

use crate::{
    analysis::{Event, Pool, Resources, Task},
    go::{Game, KoRule, Komi, Move, Scoring, Size},
    sgf::Record,
};

/// Each position keeps its whole history, so the memory grows with the square of this.
const MOST_MOVES: usize = 2000;

/// A game that is ready to be analysed.
pub struct Review {
    record: Record,
    /// Each position, with the move that was played in it.
    turns: Vec<(Game, Option<Move>)>,
}

impl Review {
    /// Replays `record` under the rules that it [implies](Record::likely_scoring).
    pub fn new(record: Record) -> Result<Self> {
        ensure!(record.moves().count() <= MOST_MOVES, "a review takes at most {MOST_MOVES} moves");
        let (scoring, mut turns) = (record.likely_scoring(), Vec::new());
        let ko = if scoring == Scoring::Japanese { KoRule::Simple } else { KoRule::default() };
        let komi = if record.handicap > 1 { Komi::new(0.5)? } else { Komi::default() };
        let mut defaults = Game::with_rules(record.size, ko, komi);
        defaults.set_scoring(scoring);
        let end = record.replay(&defaults, |game, _, played| {
            turns.push((game.clone(), Some(played)));
            ControlFlow::Continue(())
        })?;
        turns.push((end, None));
        Ok(Self { record, turns })
    }

    /// The board's.
    pub fn size(&self) -> Size {
        self.record.size
    }

    /// One more than its moves.
    pub fn positions(&self) -> usize {
        self.turns.len()
    }

    /// Searches each position with `visits`, and calls `progress` after each.
    pub fn analyse(
        self,
        resources: &Resources,
        visits: u32,
        progress: impl Fn() + Sync,
    ) -> Result<Report> {
        let results: Vec<OnceLock<Result<Turn>>> =
            self.turns.iter().map(|_| OnceLock::new()).collect();
        let tell = |&(index, played): &(usize, Option<Move>), event: Event| {
            progress();
            let result = results[index].get_or_init(|| match event {
                Event::Done(game, estimate, findings) => {
                    Ok(Turn::new(game, played, estimate, &findings))
                }
                Event::Failed(cause) => Err(anyhow!(cause)),
                _ => Err(anyhow!("the analysis was stopped")),
            });
            result.is_ok()
        };
        let pool = Pool::new(resources, &tell);
        let first = self.turns[0].0.clone();
        let task = |(index, (game, played)): (usize, (Game, _))| Task {
            tag: (index, played),
            game: Box::new(|| game),
            priority: 0,
            visits,
            time: None,
            interval: None,
            restrictions: Arc::default(),
        };
        pool.run(|| pool.add(self.turns.into_iter().enumerate().map(task)));
        let turns: Result<Vec<_>> = results.into_iter().filter_map(OnceLock::into_inner).collect();
        let turns = turns.context("the analysis failed")?;
        Ok(Report::new(self.record, &first, visits, turns))
    }
}
