//! Several threads on one tree.

use std::{sync::atomic::Ordering, thread};

use super::{Gathered, Search, arena::ROOT};
use crate::{eval::Evaluator, net::BackendError};

impl Search {
    /// The most leaves to have in flight now. Each is chosen without the others' results, so a
    /// young tree gets few: a quarter of its visits, but enough for two threads to start.
    pub fn leaves_allowed(&self) -> usize {
        2 + self.arena.node(ROOT).stats().visits as usize / 4
    }

    /// Makes the visits that [`Search::start`] asked for.
    pub fn run(&mut self, evaluator: &Evaluator, threads: usize) -> Result<(), BackendError> {
        let threads = threads.clamp(1, evaluator.appetite());
        while self.unstarted.load(Ordering::Relaxed) > 0 {
            if self.arena.is_full() {
                self.make_room();
            }
            let work = || self.work(evaluator, threads);
            thread::scope(|scope| {
                let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
                let joined = helpers.into_iter().map(|helper| helper.join());
                let results = joined
                    .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
                results.fold(work(), Result::and)
            })?;
        }
        Ok(())
    }

    /// One of `threads` workers. It returns with nothing in flight, when the visits are spent, the
    /// arena is full or the back end has failed.
    fn work(&self, evaluator: &Evaluator, threads: usize) -> Result<(), BackendError> {
        let (mut client, mut result) = (evaluator.client(), Ok(()));
        loop {
            let share = self.leaves_allowed().min(evaluator.appetite()).div_ceil(threads);
            let mut gathered = if result.is_ok() { Gathered::Leaf } else { Gathered::Spent };
            while gathered == Gathered::Leaf && client.in_flight() < share {
                gathered = self.gather(|query, leaf| client.request(query, leaf));
            }
            match client.receive() {
                Some((leaf, answer)) => result = result.and(self.apply(leaf, answer)),
                None if gathered != Gathered::Blocked => return result,
                // Other threads hold the only good leaves, so speed them along.
                None if evaluator.help() => {}
                None => thread::yield_now(),
            }
        }
    }
}
