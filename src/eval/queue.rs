//! The batching queue. It has no thread of its own: whoever would otherwise wait drives the lanes.
//!
//! A channel is a set of lanes that can take the same jobs. Jobs and lanes move between its
//! lock-free queues, and belong to the thread that popped them:
//!
//! ```text
//! job:   client -> pending -> a lane's batch -> the client
//! lane:  idle -> (launch) -> busy -> (finish) -> idle
//! ```

use crate::sync::{Arc, Ordering, SegQueue, fence, thread};

/// Runs one batch at a time. A failure is delivered like a result, so no job is ever lost.
pub trait Batcher {
    type Job;

    /// A job that is not is dropped when its turn comes.
    fn is_wanted(job: &Self::Job) -> bool;

    /// Starts on `jobs`, and does not wait.
    fn submit(&mut self, jobs: &[Self::Job]);

    /// Whether collecting would keep this thread idle.
    fn is_running(&self) -> bool;

    /// Waits, then takes each of the same jobs out and delivers its result.
    fn collect(&mut self, jobs: &mut Vec<Self::Job>);

    /// Both at once.
    fn run(&mut self, jobs: &mut Vec<Self::Job>) {
        self.submit(jobs);
        self.collect(jobs);
    }
}

/// Where one client's results arrive.
pub type Mailbox<T> = Arc<SegQueue<T>>;

struct Batch<B: Batcher> {
    lane: B,
    jobs: Vec<B::Job>,
}

struct Channel<B: Batcher> {
    pending: SegQueue<B::Job>,
    idle: SegQueue<Box<Batch<B>>>,
    busy: SegQueue<Box<Batch<B>>>,
    batch_size: usize,
}

pub struct Queue<B: Batcher> {
    channels: Vec<Channel<B>>,
    sleepers: SegQueue<thread::Thread>,
}

impl<B: Batcher> Queue<B> {
    /// For each channel, its lanes and the size of their batches.
    pub fn new(channels: impl IntoIterator<Item = (Vec<B>, usize)>) -> Self {
        let channel = |(lanes, batch_size): (Vec<B>, usize)| {
            let idle = SegQueue::new();
            for lane in lanes {
                idle.push(Box::new(Batch { lane, jobs: Vec::new() }));
            }
            Channel { pending: SegQueue::new(), idle, busy: SegQueue::new(), batch_size }
        };
        Self { channels: channels.into_iter().map(channel).collect(), sleepers: SegQueue::new() }
    }

    /// Queues a job, and starts a batch if that fills one.
    pub fn send(&self, channel: usize, job: B::Job) {
        let channel = &self.channels[channel];
        channel.pending.push(job);
        self.launch(channel, channel.batch_size);
    }

    /// The next result. The mailbox must be owed one, most likely by a channel in `own`.
    pub fn receive<T>(&self, mailbox: &Mailbox<T>, own: &[usize]) -> T {
        loop {
            if let Some(job) = mailbox.pop() {
                return job;
            }
            self.work_until(own, || !mailbox.is_empty());
        }
    }

    /// Drives the lanes, and sleeps when they need nothing, until `done`. Whoever makes that true
    /// from outside the queue must then call [`Queue::wake`].
    pub fn work_until(&self, own: &[usize], done: impl Fn() -> bool) {
        while !done() {
            if self.work(own) {
                continue;
            }
            // Either this thread sees the change that it waits for, or the thread that makes the
            // change sees this one among the sleepers: the fence pairs with the one in `wake`.
            self.sleepers.push(thread::current());
            fence(Ordering::SeqCst);
            let has_work = |channel: &Channel<B>| {
                !channel.pending.is_empty() && !channel.idle.is_empty() || !channel.busy.is_empty()
            };
            if !self.channels.iter().any(has_work) && !done() {
                thread::park();
            }
        }
    }

    /// Starts or finishes one batch, if it can, on its `own` channels before any other. A caller
    /// with nothing else to do never waits for a batch to fill.
    pub fn work(&self, own: &[usize]) -> bool {
        let own = || own.iter().map(|&channel| &self.channels[channel]);
        own().any(|channel| self.launch(channel, 1))
            || own().any(|channel| self.finish(channel, true))
            || self
                .channels
                .iter()
                .any(|channel| self.launch(channel, 1) || self.finish(channel, true))
    }

    /// Runs `jobs` as one batch on this thread and wakes no other, if they fit, no job is ahead of
    /// them and a lane is idle. Otherwise it takes none of them.
    pub fn run_alone(&self, channel: usize, jobs: impl ExactSizeIterator<Item = B::Job>) -> bool {
        let channel = &self.channels[channel];
        let fits = (1..=channel.batch_size).contains(&jobs.len()) && channel.pending.is_empty();
        let Some(mut batch) = fits.then(|| channel.idle.pop()).flatten() else { return false };
        batch.jobs.extend(jobs);
        batch.lane.run(&mut batch.jobs);
        channel.idle.push(batch);
        // Whoever has gone to sleep for want of this lane has left a job pending.
        fence(Ordering::SeqCst);
        if !channel.pending.is_empty() {
            self.wake();
        }
        true
    }

    /// Does what there is to do on its `own` channels, short of waiting.
    pub fn poll(&self, own: &[usize]) {
        for channel in own.iter().map(|&channel| &self.channels[channel]) {
            self.launch(channel, 1);
            self.finish(channel, false);
        }
    }

    pub fn wake(&self) {
        fence(Ordering::SeqCst);
        while let Some(sleeper) = self.sleepers.pop() {
            sleeper.unpark();
        }
    }

    fn launch(&self, channel: &Channel<B>, at_least: usize) -> bool {
        if channel.pending.len() < at_least {
            return false;
        }
        let Some(mut batch) = channel.idle.pop() else { return false };
        let wanted = std::iter::from_fn(|| channel.pending.pop()).filter(B::is_wanted);
        batch.jobs.extend(wanted.take(channel.batch_size));
        let launched = !batch.jobs.is_empty();
        if launched {
            batch.lane.submit(&batch.jobs);
            channel.busy.push(batch);
        } else {
            channel.idle.push(batch);
        }
        self.wake();
        launched
    }

    fn finish(&self, channel: &Channel<B>, may_wait: bool) -> bool {
        let Some(mut batch) = channel.busy.pop() else { return false };
        if !may_wait && batch.lane.is_running() {
            channel.busy.push(batch);
            self.wake();
            return false;
        }
        batch.lane.collect(&mut batch.jobs);
        channel.idle.push(batch);
        self.wake();
        // The hardware gets its next batch before this thread turns to its own results.
        self.launch(channel, channel.batch_size);
        true
    }
}
