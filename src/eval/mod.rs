//! Turns positions into priors and values: features, symmetry, the cache and the batching queue.
//!
//! One [`Evaluator`] serves every thread and game. Each thread talks to it through a [`Client`],
//! which keeps any number of positions in flight, so batch size does not depend on thread count.

mod cache;
mod lane;
mod prior;
mod queue;
mod service;

use std::{
    hash::BuildHasher,
    ops::Range,
    sync::atomic::{AtomicU64, AtomicUsize, Ordering},
};

use bytemuck::{Pod, Zeroable};
pub use prior::{Prior, at_temperature, raised};

use crate::{
    features::{self, Symmetry},
    go::{POINTS, PointSet, Position},
    net::{Backend, BackendError, Input, Output},
    simd::with_widest,
};
use cache::Cache;
use lane::{Order, QueuedLane, lanes_in_turns};
use queue::{Mailbox, Queue};
pub use service::{Health, Pending, Service};

/// A position to evaluate.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// The position.
    pub position: &'a Position,
    /// Where the mover may play.
    pub legal: PointSet,
    /// All that White receives in the count.
    pub white_bonus: f32,
    /// Which of the evaluator's networks to ask, from 0.
    pub network: usize,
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

/// The most threads that can share one thread's positions on the CPU.
const HELPED_LANES: usize = 16;
const EVALUATION_WORDS: usize = size_of::<Evaluation>() / 8;

impl Evaluation {
    /// A position that made no number counts as even, so that it cannot poison a tree.
    fn new(output: &Output, symmetry: Symmetry) -> Self {
        let value = if output.value.is_nan() { 0.0 } else { output.value.clamp(-1.0, 1.0) };
        let priors = with_widest(
            #[inline(always)]
            || std::array::from_fn(|point| Prior::new(output.policy[point])),
        );
        Self { value, priors: symmetry.inverse().apply(&priors), padding: 0 }
    }
}

/// One position on its way to a back end and back.
struct Job {
    input: Input,
    answer: Result<Evaluation, BackendError>,
    /// The cache key, which also chose the symmetry.
    key: u64,
    /// Where the client keeps what the position was asked for.
    ticket: usize,
}

/// A job, and where it returns to.
struct Errand(Box<Job>, Mailbox<Box<Job>>);

impl Order for Errand {
    fn input(&self) -> &Input {
        &self.0.input
    }

    fn fulfil(self, output: Result<&Output, &BackendError>) {
        let Self(mut job, mailbox) = self;
        let symmetry = Symmetry::from_bits(job.key);
        job.answer = output.map(|output| Evaluation::new(output, symmetry)).map_err(Clone::clone);
        mailbox.push(job);
    }
}

/// Any number of networks, each on one or more back ends.
pub struct Hardware(pub Vec<Vec<Box<dyn Backend>>>);

impl Hardware {
    /// An evaluator with lanes of its own, for this many threads. See [`Evaluator::new`].
    pub fn evaluator(
        &self,
        threads: usize,
        cache_bytes: usize,
        seed: u64,
    ) -> Result<Evaluator, BackendError> {
        let backends: Vec<Vec<_>> =
            self.0.iter().map(|all| all.iter().map(Box::as_ref).collect()).collect();
        Evaluator::with_networks(&backends, threads, cache_bytes, seed)
    }
}

/// Back ends behind one batching queue and one cache.
pub struct Evaluator {
    queue: Queue<QueuedLane<Errand>>,
    /// For each network, its channels of the queue.
    networks: Vec<Range<usize>>,
    cache: Cache<EVALUATION_WORDS>,
    seed: u64,
    appetite: usize,
    has_own_hardware: bool,
    clients: AtomicUsize,
    computed: AtomicU64,
}

impl Evaluator {
    /// One network on one back end. `seed` picks each position's symmetry. A position always gets
    /// the same one, so an answer does not depend on whether the cache had it.
    pub fn new(backend: &dyn Backend, cache_bytes: usize, seed: u64) -> Result<Self, BackendError> {
        Self::with_networks(&[vec![backend]], usize::MAX, cache_bytes, seed)
    }

    fn with_networks(
        backends: &[Vec<&dyn Backend>],
        threads: usize,
        cache_bytes: usize,
        seed: u64,
    ) -> Result<Self, BackendError> {
        let (mut channels, mut networks, mut appetite) = (Vec::new(), Vec::new(), 0);
        let has_own_hardware = |backend: &&dyn Backend| backend.capabilities().has_own_hardware;
        for backends in backends {
            let (first, shared) = (channels.len(), backends.iter().any(has_own_hardware));
            let batch = backends.iter().map(|at| at.capabilities().batch).min().unwrap_or(1);
            let wanted = backends.iter().map(|at| at.capabilities().lanes).max().unwrap_or(1);
            // On the CPU, a channel for each thread keeps a position in the cache of the core that
            // made it. Its other lanes are for threads that have nothing of their own to do.
            let count = if shared { 1 } else { wanted.min(threads) };
            let depth = if shared { wanted } else { count.min(HELPED_LANES) };
            for _ in 0..count {
                channels.push((lanes_in_turns(backends.iter().copied(), depth, batch)?, batch));
            }
            // Beside a GPU, one more batch is being gathered.
            appetite += batch * if shared { depth * backends.len() + 1 } else { count };
            networks.push(first..channels.len());
        }
        let no_room = || BackendError(format!("no room for a cache of {cache_bytes} bytes"));
        Ok(Self {
            queue: Queue::new(channels),
            networks,
            cache: Cache::new(cache_bytes).ok_or_else(no_room)?,
            seed,
            appetite: appetite.max(1),
            has_own_hardware: backends.iter().flatten().any(has_own_hardware),
            clients: AtomicUsize::new(0),
            computed: AtomicU64::new(0),
        })
    }

    /// The positions in flight that keep the back ends busy.
    pub fn appetite(&self) -> usize {
        self.appetite
    }

    /// Whether the networks run beside the callers' threads, and not on them.
    pub fn has_own_hardware(&self) -> bool {
        self.has_own_hardware
    }

    /// Positions that the back end has computed. Cache hits do not count.
    pub fn computed(&self) -> u64 {
        self.computed.load(Ordering::Relaxed)
    }

    /// A handle for one thread, which tags each request with a `Tag` to know its answer by.
    pub fn client<Tag>(&self) -> Client<'_, Tag> {
        let (mailbox, tags, free_tickets, spare_jobs, hits) = Default::default();
        let turn = self.clients.fetch_add(1, Ordering::Relaxed);
        let own = |channels: &Range<usize>| channels.start + turn % channels.len().max(1);
        let channels: Vec<usize> = self.networks.iter().map(own).collect();
        Client {
            evaluator: self,
            rota: channels.clone(),
            channels,
            computed: 0,
            mailbox,
            tags,
            free_tickets,
            spare_jobs,
            hits,
        }
    }

    /// Lends this thread to one batch of other threads' requests. False if none needed it.
    pub fn help(&self) -> bool {
        self.queue.work(&[])
    }

    /// Lends this thread to others' requests until `done`. Call [`Evaluator::wake_helpers`] after
    /// making that true.
    pub fn help_until(&self, done: impl Fn() -> bool) {
        self.queue.work_until(&[], done);
    }

    /// Makes every helper look at its condition again.
    pub fn wake_helpers(&self) {
        self.queue.wake();
    }

    fn key(&self, query: Query) -> u64 {
        let seen = (query.network, query.position, query.legal, query.white_bonus.to_bits());
        foldhash::quality::FixedState::with_seed(self.seed).hash_one(seen)
    }
}

/// One thread's requests to an [`Evaluator`].
pub struct Client<'a, Tag> {
    evaluator: &'a Evaluator,
    /// By network.
    channels: Vec<usize>,
    /// The same, in the order in which to drive them next.
    rota: Vec<usize>,
    /// Not yet added to the evaluator's count, which all threads share.
    computed: u64,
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
            Box::new(Job { input: Input::zeroed(), answer: Ok(Evaluation::zeroed()), key, ticket })
        });
        (job.key, job.ticket) = (key, ticket);
        let planes = features::encode(query.position, query.legal);
        Symmetry::from_bits(key).apply_into(&planes, &mut job.input.planes);
        job.input.komi = query.position.to_move().komi(query.white_bonus);
        self.evaluator.queue.send(self.channels[query.network], Errand(job, self.mailbox.clone()));
    }

    /// Whether [`Client::receive`] has an answer waiting.
    pub fn has_answer(&self) -> bool {
        !self.hits.is_empty() || !self.mailbox.is_empty()
    }

    /// Moves the batches along without waiting, and says whether [`Client::receive`] would return
    /// at once.
    pub fn poll(&mut self) -> bool {
        let is_ready = || self.has_answer() || self.in_flight() == 0;
        is_ready() || {
            self.evaluator.queue.poll(&self.rota);
            is_ready()
        }
    }

    /// Waits for an answer, in no set order. `None` if nothing is in flight.
    pub fn receive(&mut self) -> Option<(Tag, Result<Evaluation, BackendError>)> {
        if let Some((tag, evaluation)) = self.hits.pop() {
            return Some((tag, Ok(evaluation)));
        }
        if self.in_flight() == 0 {
            return None;
        }
        if self.mailbox.is_empty() {
            // Taking the networks in turns keeps any from being left with its batch uncollected.
            self.rota.rotate_left(1);
        }
        let job = self.evaluator.queue.receive(&self.mailbox, &self.rota);
        if let Ok(evaluation) = job.answer {
            self.evaluator.cache.put(job.key, &bytemuck::cast(evaluation));
            self.computed += 1;
        }
        let answer = job.answer.clone();
        let tag = self.tags[job.ticket].take()?;
        self.free_tickets.push(job.ticket);
        self.spare_jobs.push(job);
        if self.computed == 64 || self.in_flight() == self.hits.len() {
            self.evaluator
                .computed
                .fetch_add(std::mem::take(&mut self.computed), Ordering::Relaxed);
        }
        Some((tag, answer))
    }
}
