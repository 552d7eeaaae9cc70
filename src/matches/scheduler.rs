//! Spreads games over threads, and keeps enough leaves in flight to fill the back end.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use super::{Error, Finished, Match, Resources, table::Table};
use crate::{
    eval::{Client, Evaluator},
    search::Leaf,
};

struct Scheduler<'a, F> {
    plan: &'a Match,
    numbers: &'a [usize],
    evaluator: &'a Evaluator,
    finished: F,
    tables_per_thread: usize,
    tree_bytes: usize,
    started: AtomicUsize,
    ended: AtomicUsize,
    failure: OnceLock<Error>,
}

impl Match {
    /// Plays the games with these numbers, and calls `finished` for each as it ends, from any
    /// thread. The first error stops the match. On one thread the games are reproducible.
    pub fn play(
        &self,
        numbers: &[usize],
        evaluator: &Evaluator,
        resources: Resources,
        finished: impl Fn(Finished) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let threads = resources.threads.max(1);
        // Leaves from different games cost no strength, so the batches are filled with games first.
        let tables_per_thread = numbers.len().clamp(1, evaluator.appetite()).div_ceil(threads);
        let tables = (tables_per_thread * threads).min(numbers.len()).max(1);
        let scheduler = Scheduler {
            plan: self,
            numbers,
            evaluator,
            finished,
            tables_per_thread,
            tree_bytes: resources.tree_bytes / (2 * tables),
            started: AtomicUsize::new(0),
            ended: AtomicUsize::new(0),
            failure: OnceLock::new(),
        };
        thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| scheduler.work());
            }
        });
        scheduler.failure.into_inner().map_or(Ok(()), Err)
    }
}

impl<'a, F: Fn(Finished) -> Result<(), Error>> Scheduler<'a, F> {
    fn work(&self) {
        if let Err(error) = self.play_tables() {
            self.failure.get_or_init(|| error);
        }
        self.evaluator.wake_helpers();
        // On a CPU the batches are the work, so a thread without games still counts.
        self.evaluator.help_until(|| {
            self.failure.get().is_some() || self.ended.load(Ordering::Relaxed) == self.numbers.len()
        });
    }

    fn play_tables(&self) -> Result<(), Error> {
        let (mut client, mut tables) = (self.evaluator.client(), Vec::new());
        for seat in 0..self.tables_per_thread {
            tables.push(self.next_table()?);
            self.advance(&mut tables[seat], seat, &mut client)?;
        }
        // Only the game that got an answer can have anything new to do.
        while self.failure.get().is_none()
            && let Some(((seat, leaf), answer)) = client.receive()
        {
            if let Some(table) = &mut tables[seat] {
                table.apply(leaf, answer)?;
            }
            self.advance(&mut tables[seat], seat, &mut client)?;
        }
        Ok(())
    }

    fn next_table(&self) -> Result<Option<Table<'a>>, Error> {
        let number = self.numbers.get(self.started.fetch_add(1, Ordering::Relaxed));
        number.map(|&number| Table::new(self.plan, number, self.tree_bytes)).transpose()
    }

    /// Plays at one seat, game after game, until it waits for the network or none is left.
    fn advance(
        &self,
        place: &mut Option<Table<'a>>,
        seat: usize,
        client: &mut Client<(usize, Leaf)>,
    ) -> Result<(), Error> {
        while let Some(table) = place {
            // As the last games end, those that are left take over their share.
            let left = self.numbers.len() - self.ended.load(Ordering::Relaxed);
            let leaves = self.evaluator.appetite().div_ceil(left);
            let Some(game) =
                table.advance(leaves, |query, leaf| client.request(query, (seat, leaf)))?
            else {
                break;
            };
            (self.finished)(game)?;
            self.ended.fetch_add(1, Ordering::Relaxed);
            *place = self.next_table()?;
        }
        Ok(())
    }
}
