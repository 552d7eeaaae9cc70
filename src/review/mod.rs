//! A game's review: every position analysed, the largest mistakes, and the network's blind spots.

mod report;
mod write;

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
pub use report::Report;
use report::Turn;

use crate::{
    analysis::{Event, Pool, Resources, Task},
    go::{Game, KoRule, Komi, Move, Scoring, Size},
    sgf::Record,
};

/// Five times the longest real games. The page takes about 3 KiB for each.
const MOST_MOVES: usize = 2000;

/// A game that is ready to be analysed.
pub struct Review {
    record: Record,
    /// An empty game under its rules.
    defaults: Game,
}

impl Review {
    /// Replays `record` under the rules that it [implies](Record::likely_scoring).
    pub fn new(record: Record) -> Result<Self> {
        ensure!(record.moves().count() <= MOST_MOVES, "a review takes at most {MOST_MOVES} moves");
        let scoring = record.likely_scoring();
        let ko = if scoring == Scoring::Japanese { KoRule::Simple } else { KoRule::default() };
        let komi = if record.handicap > 1 { Komi::new(0.5)? } else { Komi::default() };
        let mut defaults = Game::with_rules(record.size, ko, komi);
        defaults.set_scoring(scoring);
        record.game_before(None, &defaults)?;
        Ok(Self { record, defaults })
    }

    /// The board's.
    pub fn size(&self) -> Size {
        self.record.size
    }

    /// One more than its moves.
    pub fn positions(&self) -> usize {
        self.record.moves().count() + 1
    }

    fn game_after(&self, moves: usize) -> Game {
        let game = self.record.game_before(Some(moves + 1), &self.defaults);
        game.expect("the whole record has been replayed once")
    }

    /// Searches each position with `visits`, and calls `progress` after each.
    pub fn analyse(
        self,
        resources: &Resources,
        visits: u32,
        progress: impl Fn() + Sync,
    ) -> Result<Report> {
        let results: Vec<OnceLock<Result<Turn>>> =
            (0..self.positions()).map(|_| OnceLock::new()).collect();
        let tell = |&(index, played): &(usize, Option<Move>), event: Event| {
            progress();
            let result = results[index].get_or_init(|| match event {
                Event::Done(game, estimate, findings) => {
                    Ok(Turn::new(game, played, estimate(), findings))
                }
                Event::Failed(cause) => Err(anyhow!(cause)),
                _ => Err(anyhow!("the analysis was stopped")),
            });
            result.is_ok()
        };
        let pool = Pool::new(resources, &tell);
        let review = Arc::new(self);
        let task = |(index, played)| {
            let review = review.clone();
            Task {
                tag: (index, played),
                game: Box::new(move || review.game_after(index)),
                priority: 0,
                visits,
                time: None,
                interval: None,
                restrictions: Arc::default(),
            }
        };
        let played = review.record.moves().map(|(_, played)| Some(played)).chain([None]);
        pool.run(|| pool.add(played.enumerate().map(task)));
        let turns: Result<Vec<_>> = results.into_iter().filter_map(OnceLock::into_inner).collect();
        let turns = turns.context("the analysis failed")?;
        Ok(Report::new(review.record.clone(), &review.game_after(0), visits, turns))
    }
}
