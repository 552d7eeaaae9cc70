//! Model checks. The product's own tree, queue and cache are compiled here against loom's atomics,
//! and loom runs every interleaving, and every value that the memory model lets a load return.

#![allow(dead_code, reason = "each model uses a part of the files that it includes")]

use loom::{sync::Arc, thread};

mod sync {
    use std::collections::VecDeque;

    use loom::sync::Mutex;
    pub use loom::sync::atomic::{AtomicU64, Ordering, fence};
    // Reference counts are not under test, and loom would branch on each change of one.
    pub use std::sync::Arc;

    /// Parking as `std` specifies it. Loom's own forgets an unpark that meets a thread at a mutex.
    pub mod thread {
        use loom::sync::{Condvar, Mutex};

        #[derive(Clone, Default)]
        pub struct Thread(super::Arc<(Mutex<bool>, Condvar)>);

        loom::thread_local!(static CURRENT: Thread = Thread::default());

        pub fn current() -> Thread {
            CURRENT.with(Thread::clone)
        }

        pub fn park() {
            let thread = current();
            let mut token = thread.0.0.lock().unwrap();
            while !std::mem::take(&mut *token) {
                token = thread.0.1.wait(token).unwrap();
            }
        }

        impl Thread {
            pub fn unpark(&self) {
                *self.0.0.lock().unwrap() = true;
                self.0.1.notify_one();
            }
        }
    }

    pub fn zeroed_words(count: usize) -> Option<Box<[AtomicU64]>> {
        Some((0..count).map(|_| AtomicU64::new(0)).collect())
    }

    pub fn ask_for_huge_pages(_: &[AtomicU64]) {}

    /// Stands in for crossbeam's queue: each operation is atomic, and no more is assumed.
    pub struct SegQueue<T>(Mutex<VecDeque<T>>);

    impl<T> SegQueue<T> {
        pub fn new() -> Self {
            Self(Mutex::new(VecDeque::new()))
        }

        pub fn push(&self, item: T) {
            self.0.lock().unwrap().push_back(item);
        }

        pub fn pop(&self) -> Option<T> {
            self.0.lock().unwrap().pop_front()
        }

        pub fn len(&self) -> usize {
            self.0.lock().unwrap().len()
        }

        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }
    }
}

#[path = "../src/search/arena.rs"]
mod arena;
#[path = "../src/eval/cache.rs"]
mod cache;
#[path = "../src/search/node.rs"]
mod node;
#[path = "../src/eval/queue.rs"]
mod queue;
#[path = "../src/search/tree.rs"]
mod tree;

use arena::{Arena, Edge, ROOT};
use hayago::eval::{self, Prior};
use queue::{Batcher, Mailbox, Queue};
use tree::Stop;

fn check(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.max_branches = 100_000;
    builder.check(model);
}

/// Runs `work` on two threads at once.
fn race<Shared: Send + Sync + 'static, T: Send + 'static>(
    shared: &Arc<Shared>,
    work: fn(&Shared, u64) -> T,
) -> [T; 2] {
    let theirs = shared.clone();
    let other = thread::spawn(move || work(&theirs, 1));
    [work(shared, 0), other.join().unwrap()]
}

const PUCT: tree::Puct =
    tree::Puct { exploration: 10.0, first_play_penalty: 0.0, virtual_loss: 1.0, lambda: 0.5 };

fn edge(id: u32) -> Edge {
    Edge::from(Prior::new(0.2).0) << 16 | id
}

/// One visit, which expands its leaf with `moves` equal edges. Returns whether it counted.
fn visit(arena: &Arena, moves: u32) -> bool {
    let (path, stop) = tree::descend(arena, &PUCT, 0);
    if stop != Stop::Claimed {
        tree::retreat(arena, path);
        return false;
    }
    assert!(
        path.edges().all(|edge| (1..10).contains(&(edge & 0xffff))),
        "read an unpublished edge"
    );
    let leaf = path.end();
    tree::add_rollout(arena, &path, 1);
    tree::back_up(arena, path, Some(0.5));
    tree::expand(arena, leaf, &(1..=moves).map(edge).collect::<Vec<_>>(), false);
    true
}

fn race_visits(words: usize, earlier: u32, moves: u32, work: fn(&Arena, u64) -> bool) {
    check(3, move || {
        let arena = Arc::new(Arena::new(words).unwrap());
        // As after a compaction, so that reading a block before it is published shows.
        arena.words[arena::FIRST_FREE..]
            .iter()
            .for_each(|word| word.store(1 << 40 | 1, sync::Ordering::Relaxed));
        (0..earlier).for_each(|_| assert!(visit(&arena, moves)));
        let counted = race(&arena, work).into_iter().map(u32::from).sum::<u32>();
        tree::audit(&arena).unwrap();
        assert_eq!(arena.node(ROOT).stats().visits, earlier + counted);
    });
}

#[test]
fn one_thread_claims_a_leaf_and_the_other_sees_all_of_its_expansion() {
    check(4, || {
        let arena = Arc::new(Arena::new(40).unwrap());
        let counted =
            race(&arena, |arena, _| visit(arena, 2)).into_iter().filter(|&won| won).count();
        assert_eq!(tree::audit(&arena), Ok(counted));
        assert_eq!(arena.node(ROOT).ended(), 1);
    });
}

#[test]
fn racing_descents_and_backups_add_up() {
    race_visits(60, 1, 2, |arena, _| visit(arena, 2));
}

#[test]
fn two_threads_that_open_a_new_block_lose_no_visit() {
    race_visits(140, 3, 4, |arena, _| visit(arena, 0));
}

#[test]
fn a_leaf_that_finds_the_arena_full_still_counts() {
    race_visits(28, 1, 2, |arena, _| visit(arena, 2));
}

#[test]
fn an_abandoned_leaf_leaves_no_trace() {
    race_visits(60, 1, 1, |arena, id| {
        if id == 0 {
            return visit(arena, 1);
        }
        let (path, stop) = tree::descend(arena, &PUCT, 0);
        let leaf = path.end();
        tree::retreat(arena, path);
        if stop == Stop::Claimed {
            tree::expand(arena, leaf, &[], false);
        }
        false
    });
}

#[test]
fn new_priors_leave_each_opened_move_with_its_own_node() {
    check(3, || {
        let arena = Arc::new(Arena::new(60).unwrap());
        let (path, _) = tree::descend(&arena, &PUCT, 0);
        tree::back_up(&arena, path, None);
        tree::expand(&arena, ROOT, &[edge(1), edge(2)], true);
        let [_, visited] = race(&arena, |arena, id| {
            if id == 0 {
                let rest = |opened: &[Edge]| {
                    [edge(2), edge(1)]
                        .into_iter()
                        .filter(|at| !opened.contains(at))
                        .collect::<Vec<_>>()
                };
                tree::revise(arena, ROOT, |opened| Some([opened, &rest(opened)].concat()));
                return None;
            }
            let (path, _) = tree::descend(arena, &PUCT, 1);
            let visited = path.edges().next().map(|edge| (edge, path.end()));
            tree::back_up(arena, path, None);
            visited
        });
        assert_eq!(tree::audit(&arena), Ok(2));
        assert_eq!(arena.children(arena.node(ROOT).expansion().unwrap()).next(), visited);
    });
}

#[derive(Default)]
struct Doubler(Vec<u64>);

impl Batcher for Doubler {
    type Job = (u64, Mailbox<u64>);

    fn is_wanted(job: &Self::Job) -> bool {
        job.0 != 0
    }

    fn submit(&mut self, jobs: &[Self::Job]) {
        assert!(self.0.is_empty(), "a lane was given two batches");
        self.0.extend(jobs.iter().map(|job| 2 * job.0));
    }

    fn is_running(&self) -> bool {
        true
    }

    fn collect(&mut self, jobs: &mut Vec<Self::Job>) {
        jobs.drain(..).zip(self.0.drain(..)).for_each(|(job, result)| job.1.push(result));
    }
}

#[test]
fn every_job_returns_to_its_sender_and_nobody_sleeps_for_ever() {
    for (lanes, batch) in [(1, 1), (1, 2), (1, 3), (2, 1)] {
        check(3, move || {
            let lanes = (0..lanes).map(|_| Doubler::default()).collect();
            let answers = race(&Arc::new(Queue::new([(lanes, batch)])), |queue, id| {
                let mailbox = Mailbox::new(sync::SegQueue::new());
                queue.send(0, (id + 1, mailbox.clone()));
                queue.receive(&mailbox, &[])
            });
            assert_eq!(answers, [2, 4]);
        });
    }
}

#[test]
fn a_thread_that_polls_or_takes_another_channels_batch_strands_nobody() {
    for channels in [1, 2] {
        check(2, move || {
            let queue = Queue::new((0..channels).map(|_| (vec![Doubler::default()], 1)));
            let answers = race(&Arc::new((queue, channels)), |(queue, channels), id| {
                let (mailbox, own) = (Mailbox::new(sync::SegQueue::new()), id as usize % channels);
                queue.send(own, (id + 1, mailbox.clone()));
                if id == 0 {
                    queue.poll(&[own]);
                }
                queue.receive(&mailbox, &[channels - 1 - own])
            });
            assert_eq!(answers, [2, 4]);
        });
    }
}

#[test]
fn a_thread_that_runs_its_own_batch_strands_nobody() {
    check(3, || {
        let answers = race(&Arc::new(Queue::new([(vec![Doubler::default()], 2)])), |queue, id| {
            let mailbox = Mailbox::new(sync::SegQueue::new());
            let job = (id + 1, mailbox.clone());
            if !queue.run_alone(0, [job.clone()].into_iter()) {
                queue.send(0, job);
            }
            queue.receive(&mailbox, &[])
        });
        assert_eq!(answers, [2, 4]);
    });
}

#[test]
fn a_withdrawn_job_holds_up_no_other() {
    check(2, || {
        let answers = race(&Arc::new(Queue::new([(vec![Doubler::default()], 1)])), |queue, id| {
            let mailbox = Mailbox::new(sync::SegQueue::new());
            queue.send(0, (id, mailbox.clone()));
            if id == 0 { 0 } else { queue.receive(&mailbox, &[]) }
        });
        assert_eq!(answers, [0, 2]);
    });
}

#[test]
fn the_cache_never_mixes_two_entries() {
    check(4, || {
        let cache = Arc::new(cache::Cache::<2>::new(0).unwrap());
        cache.put(7, &[7, 7]);
        race(&cache, |cache, id| {
            cache.put(id, &[id, id]);
            for key in [1 - id, 7] {
                assert!(cache.get(key).is_none_or(|payload| payload == [key, key]));
            }
        });
    });
}
