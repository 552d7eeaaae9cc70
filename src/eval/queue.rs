//! The batching queue. It has no thread of its own: whoever would otherwise wait drives the lanes.
//!
//! Jobs and lanes move between lock-free queues, and belong to the thread that popped them:
//!
//! ```text
//! job:   client -> pending -> a lane's batch -> the client's mailbox
//! lane:  idle -> (launch) -> busy -> (finish) -> idle
//! ```

use crate::sync::{Arc, Ordering, SegQueue, fence, thread};

/// Runs one batch at a time. A failure is reported inside the jobs, so none is ever lost.
pub trait Batcher {
    type Job;

    /// Starts on `jobs`, and does not wait.
    fn submit(&mut self, jobs: &[Self::Job]);

    /// Waits, and writes the results into the same jobs.
    fn collect(&mut self, jobs: &mut [Self::Job]);
}

/// Where one client's finished jobs arrive.
pub type Mailbox<Job> = Arc<SegQueue<Job>>;

struct Batch<B: Batcher> {
    lane: B,
    jobs: Vec<B::Job>,
    senders: Vec<Mailbox<B::Job>>,
}

pub struct Queue<B: Batcher> {
    pending: SegQueue<(B::Job, Mailbox<B::Job>)>,
    idle: SegQueue<Box<Batch<B>>>,
    busy: SegQueue<Box<Batch<B>>>,
    sleepers: SegQueue<thread::Thread>,
    batch_size: usize,
}

impl<B: Batcher> Queue<B> {
    pub fn new(lanes: Vec<B>, batch_size: usize) -> Self {
        let idle = SegQueue::new();
        for lane in lanes {
            idle.push(Box::new(Batch { lane, jobs: Vec::new(), senders: Vec::new() }));
        }
        Self {
            pending: SegQueue::new(),
            idle,
            busy: SegQueue::new(),
            sleepers: SegQueue::new(),
            batch_size,
        }
    }

    /// Queues a job, and starts a batch if that fills one.
    pub fn send(&self, job: B::Job, mailbox: &Mailbox<B::Job>) {
        self.pending.push((job, mailbox.clone()));
        self.launch(self.batch_size);
    }

    /// The next finished job. The mailbox must be owed one.
    pub fn receive(&self, mailbox: &Mailbox<B::Job>) -> B::Job {
        loop {
            if let Some(job) = mailbox.pop() {
                return job;
            }
            self.work_until(|| !mailbox.is_empty());
        }
    }

    /// Drives the lanes, and sleeps when they need nothing, until `done`. Whoever makes that true
    /// from outside the queue must then call [`Queue::wake`].
    pub fn work_until(&self, done: impl Fn() -> bool) {
        while !done() {
            if self.work() {
                continue;
            }
            // Either this thread sees the change that it waits for, or the thread that makes the
            // change sees this one among the sleepers: the fence pairs with the one in `wake`.
            self.sleepers.push(thread::current());
            fence(Ordering::SeqCst);
            let can_launch = !self.pending.is_empty() && !self.idle.is_empty();
            if !can_launch && self.busy.is_empty() && !done() {
                thread::park();
            }
        }
    }

    /// Starts or finishes one batch, if it can. A caller with nothing else to do never waits for
    /// a batch to fill.
    pub fn work(&self) -> bool {
        self.launch(1) || self.finish()
    }

    pub fn wake(&self) {
        fence(Ordering::SeqCst);
        while let Some(sleeper) = self.sleepers.pop() {
            sleeper.unpark();
        }
    }

    fn launch(&self, at_least: usize) -> bool {
        if self.pending.len() < at_least {
            return false;
        }
        let Some(mut batch) = self.idle.pop() else { return false };
        for (job, sender) in std::iter::from_fn(|| self.pending.pop()).take(self.batch_size) {
            batch.jobs.push(job);
            batch.senders.push(sender);
        }
        let launched = !batch.jobs.is_empty();
        if launched {
            batch.lane.submit(&batch.jobs);
            self.busy.push(batch);
        } else {
            self.idle.push(batch);
        }
        self.wake();
        launched
    }

    fn finish(&self) -> bool {
        let Some(mut batch) = self.busy.pop() else { return false };
        batch.lane.collect(&mut batch.jobs);
        for (job, sender) in batch.jobs.drain(..).zip(batch.senders.drain(..)) {
            sender.push(job);
        }
        self.idle.push(batch);
        self.wake();
        // The hardware gets its next batch before this thread turns to its own results.
        self.launch(self.batch_size);
        true
    }
}
