//! Turns positions into priors and values: features, symmetry, the cache and the batching queue.
//!
//! One [`Evaluator`] serves every thread and game. Each thread talks to it through a [`Client`],
//! which keeps any number of positions in flight, so batch size does not depend on thread count.

mod cache;
mod lane;
mod prior;
mod queue;

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::atomic::{AtomicU64, Ordering},
};

use bytemuck::{Pod, Zeroable};
pub use prior::Prior;

use crate::{
    features::{self, Symmetry},
    go::{POINTS, PointSet, Position},
    net::{Backend, BackendError, Input, Output},
};
use cache::Cache;
use lane::{Job, QueuedLane};
use queue::{Mailbox, Queue};

/// A position to evaluate.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// The position.
    pub position: &'a Position,
    /// Where the mover may play.
    pub legal: PointSet,
    /// All that White receives in the count.
    pub white_bonus: f32,
}

/// The network's opinion, on the board as it was asked about.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Evaluation {
    /// The mover's expected result, from -1 to 1.
    pub value: f32,
    /// By [`Point::index`](crate::go::Point::index).
    pub priors: [Prior; POINTS],
    padding: u16,
}

const EVALUATION_WORDS: usize = size_of::<Evaluation>() / 8;

impl Evaluation {
    /// A position that made no number counts as even, so that it cannot poison a tree.
    fn new(output: &Output, symmetry: Symmetry) -> Self {
        let value = if output.value.is_nan() { 0.0 } else { output.value.clamp(-1.0, 1.0) };
        Self { value, priors: symmetry.inverse().apply(&output.policy.map(Prior::new)), padding: 0 }
    }
}

/// A back end behind one batching queue and one cache.
pub struct Evaluator {
    queue: Queue<QueuedLane>,
    cache: Cache<EVALUATION_WORDS>,
    seed: u64,
    appetite: usize,
    computed: AtomicU64,
}

impl Evaluator {
    /// `seed` picks each position's symmetry. A position always gets the same one, so an answer
    /// does not depend on whether the cache had it.
    pub fn new(backend: &dyn Backend, cache_bytes: usize, seed: u64) -> Result<Self, BackendError> {
        let (batch, lanes) = (backend.capabilities().batch, backend.capabilities().lanes);
        let queued = (0..lanes).map(|_| backend.lane(batch).map(QueuedLane::new));
        let no_room = || BackendError(format!("no room for a cache of {cache_bytes} bytes"));
        Ok(Self {
            queue: Queue::new(queued.collect::<Result<_, _>>()?, batch),
            cache: Cache::new(cache_bytes).ok_or_else(no_room)?,
            seed,
            appetite: batch * (lanes + 1),
            computed: AtomicU64::new(0),
        })
    }

    /// The positions in flight that keep the back end busy: its lanes, and a batch being gathered.
    pub fn appetite(&self) -> usize {
        self.appetite
    }

    /// Positions that the back end has computed. Cache hits do not count.
    pub fn computed(&self) -> u64 {
        self.computed.load(Ordering::Relaxed)
    }

    /// A handle for one thread, which tags each request with a `Tag` to know its answer by.
    pub fn client<Tag>(&self) -> Client<'_, Tag> {
        let (mailbox, tags, free_tickets, spare_jobs, hits) = Default::default();
        Client { evaluator: self, mailbox, tags, free_tickets, spare_jobs, hits }
    }

    /// Lends this thread to one batch of other threads' requests. False if none needed it.
    pub fn help(&self) -> bool {
        self.queue.work()
    }

    /// Lends this thread to others' requests until `done`. Call [`Evaluator::wake_helpers`] after
    /// making that true.
    pub fn help_until(&self, done: impl Fn() -> bool) {
        self.queue.work_until(done);
    }

    /// Makes every helper look at its condition again.
    pub fn wake_helpers(&self) {
        self.queue.wake();
    }

    fn key(&self, query: Query) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.seed, query.position, query.legal, query.white_bonus.to_bits()).hash(&mut hasher);
        hasher.finish()
    }
}

/// One thread's requests to an [`Evaluator`].
pub struct Client<'a, Tag> {
    evaluator: &'a Evaluator,
    mailbox: Mailbox<Box<Job>>,
    /// By ticket.
    tags: Vec<Option<Tag>>,
    free_tickets: Vec<usize>,
    #[allow(clippy::vec_box, reason = "the boxes are what is reused")]
    spare_jobs: Vec<Box<Job>>,
    hits: Vec<(Tag, Evaluation)>,
}

impl<Tag> Client<'_, Tag> {
    /// Requests that have not been received yet.
    pub fn in_flight(&self) -> usize {
        self.tags.len() - self.free_tickets.len() + self.hits.len()
    }

    /// Asks about a position, and does not wait.
    pub fn request(&mut self, query: Query, tag: Tag) {
        let key = self.evaluator.key(query);
        if let Some(words) = self.evaluator.cache.get(key) {
            return self.hits.push((tag, bytemuck::cast(words)));
        }
        let ticket = self.free_tickets.pop().unwrap_or_else(|| {
            self.tags.push(None);
            self.tags.len() - 1
        });
        self.tags[ticket] = Some(tag);
        let mut job = self.spare_jobs.pop().unwrap_or_else(|| {
            Box::new(Job {
                input: Input::zeroed(),
                output: Output::zeroed(),
                failure: None,
                key,
                ticket,
            })
        });
        (job.key, job.ticket) = (key, ticket);
        job.input.planes =
            Symmetry::from_bits(key).apply(&features::encode(query.position, query.legal));
        job.input.komi = query.position.to_move().komi(query.white_bonus);
        self.evaluator.queue.send(job, &self.mailbox);
    }

    /// Waits for an answer, in no set order. `None` if nothing is in flight.
    pub fn receive(&mut self) -> Option<(Tag, Result<Evaluation, BackendError>)> {
        if let Some((tag, evaluation)) = self.hits.pop() {
            return Some((tag, Ok(evaluation)));
        }
        if self.in_flight() == 0 {
            return None;
        }
        let mut job = self.evaluator.queue.receive(&self.mailbox);
        let answer = job.failure.take().map_or(Ok(()), Err).map(|()| {
            let evaluation = Evaluation::new(&job.output, Symmetry::from_bits(job.key));
            self.evaluator.cache.put(job.key, &bytemuck::cast(evaluation));
            self.evaluator.computed.fetch_add(1, Ordering::Relaxed);
            evaluation
        });
        let tag = self.tags[job.ticket].take()?;
        self.free_tickets.push(job.ticket);
        self.spare_jobs.push(job);
        Some((tag, answer))
    }
}
