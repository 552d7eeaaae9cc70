//! The batching queue for callers who bring their own planes, and want the network's exact answers.
//!
//! A search drives the queue itself. These callers cannot be asked to, so a [`Service`] has threads
//! that do.

use std::{
    pin::Pin,
    process,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    task::{Context, Poll, Waker},
    thread::{self, JoinHandle},
    time::Duration,
};

use bytemuck::Zeroable;

use super::{
    lane::{Order, QueuedLane, lanes_in_turns},
    queue::Queue,
};
use crate::net::{Backend, BackendError, Capabilities, Input, Output};

/// One to wait for a batch, and one to start the next meanwhile.
const THREADS_PER_DEVICE: usize = 2;

type Answer = Result<Vec<Output>, BackendError>;

struct Progress {
    answer: Answer,
    left: usize,
    waker: Option<Waker>,
}

struct Request {
    inputs: Vec<Input>,
    progress: Mutex<Progress>,
    done: Condvar,
    is_abandoned: AtomicBool,
    health: Arc<Health>,
    /// Kept for as long as any position is in the queue.
    _hold: Box<dyn Send + Sync>,
}

impl Request {
    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One position of a request.
struct Part(Arc<Request>, usize);

impl Order for Part {
    fn input(&self) -> &Input {
        &self.0.inputs[self.1]
    }

    fn is_wanted(&self) -> bool {
        !self.0.is_abandoned.load(Ordering::Relaxed)
    }

    fn note_batch(&self, size: Result<usize, &BackendError>) {
        let health = &self.0.health;
        health.has_failed.store(size.is_err(), Ordering::Relaxed);
        if let Ok(size) = size {
            health.batches.fetch_add(1, Ordering::Relaxed);
            health.positions.fetch_add(size as u64, Ordering::Relaxed);
        }
    }

    fn fulfil(self, output: Result<&Output, &BackendError>) {
        let Self(request, index) = self;
        let mut progress = request.progress();
        match (output, &mut progress.answer) {
            (_, Err(_)) => {}
            (Ok(output), Ok(outputs)) if output.is_finite() => outputs[index] = *output,
            (Ok(_), answer) => {
                *answer =
                    Err(BackendError(format!("the output for position {index} is not finite")));
            }
            (Err(error), answer) => *answer = Err(error.clone()),
        }
        progress.left -= 1;
        if progress.left == 0 {
            let waker = progress.waker.take();
            drop(progress);
            request.done.notify_all();
            waker.into_iter().for_each(Waker::wake);
        }
    }
}

/// Positions that are being evaluated. Wait for it, await it, or ask whether it is done. Dropping it
/// withdraws those that have not been started.
#[must_use]
pub struct Pending(Arc<Request>);

impl Pending {
    /// Whether [`Pending::wait`] would return at once.
    pub fn is_done(&self) -> bool {
        self.0.progress().left == 0
    }

    /// The same, after waiting for up to `time`.
    pub fn is_done_within(&self, time: Duration) -> bool {
        let waited = self.0.done.wait_timeout_while(self.0.progress(), time, |at| at.left > 0);
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    /// One output for each input, in order.
    pub fn wait(self) -> Result<Vec<Output>, BackendError> {
        let progress = self.0.done.wait_while(self.0.progress(), |progress| progress.left > 0);
        let mut progress = progress.unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut progress.answer, Ok(Vec::new()))
    }
}

impl Future for Pending {
    type Output = Answer;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Answer> {
        let mut progress = self.0.progress();
        if progress.left == 0 {
            return Poll::Ready(std::mem::replace(&mut progress.answer, Ok(Vec::new())));
        }
        progress.waker = Some(context.waker().clone());
        Poll::Pending
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.0.is_abandoned.store(true, Ordering::Relaxed);
    }
}

/// How the back ends have fared.
#[derive(Debug, Default)]
pub struct Health {
    /// Whether the latest batch failed.
    pub has_failed: AtomicBool,
    /// The batches that have been computed.
    pub batches: AtomicU64,
    /// The positions in them.
    pub positions: AtomicU64,
}

struct Shared {
    queue: Queue<QueuedLane<Part>>,
    is_closed: AtomicBool,
}

/// One network's back ends, shared by any number of threads whose positions are batched together.
pub struct Service {
    shared: Arc<Shared>,
    drivers: Vec<JoinHandle<()>>,
    health: Arc<Health>,
    capabilities: Capabilities,
    process: u32,
}

impl Service {
    /// `backends` all run the same network.
    pub fn new(backends: &[Box<dyn Backend>]) -> Result<Self, BackendError> {
        let first = backends.first().ok_or_else(|| BackendError("there is no back end".into()))?;
        let mut capabilities = first.capabilities().clone();
        let Capabilities { batch, lanes: depth, has_own_hardware, .. } = capabilities;
        let lanes = lanes_in_turns(backends.iter().map(Box::as_ref), depth, batch)?;
        capabilities.lanes = lanes.len();
        if has_own_hardware {
            // So many that filling and draining the lanes is a small part of a blocking call.
            capabilities.bulk_batch = 8 * batch * lanes.len();
        }
        let threads = if has_own_hardware { THREADS_PER_DEVICE * backends.len() } else { depth };
        let shared = Shared { queue: Queue::new([(lanes, batch)]), is_closed: false.into() };
        let (shared, drivers, health) = (Arc::new(shared), Vec::new(), Arc::default());
        let mut service = Self { shared, drivers, health, capabilities, process: process::id() };
        for _ in 0..threads {
            let shared = service.shared.clone();
            let drive = move || {
                shared.queue.work_until(&[0], || shared.is_closed.load(Ordering::Relaxed));
                while shared.queue.work(&[0]) {}
            };
            let driver = thread::Builder::new().name("hayago".into()).spawn(drive);
            let cannot = |cause| BackendError(format!("cannot start a thread: {cause}"));
            service.drivers.push(driver.map_err(cannot)?);
        }
        Ok(service)
    }

    /// What it runs on, with the lanes of all its back ends.
    pub fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    /// How the back ends have fared.
    pub fn health(&self) -> &Arc<Health> {
        &self.health
    }

    /// Refuses the child of a fork, which has none of the threads and could only hang.
    pub fn check_process(&self) -> Result<(), BackendError> {
        let forked = || BackendError("a model cannot be used after a fork; open a new one".into());
        (process::id() == self.process).then_some(()).ok_or_else(forked)
    }

    fn start(&self, inputs: Vec<Input>, hold: Box<dyn Send + Sync>, may_block: bool) -> Pending {
        let answer = self.check_process().map(|()| vec![Output::zeroed(); inputs.len()]);
        let left = answer.as_ref().map_or(0, Vec::len);
        let request = Arc::new(Request {
            inputs,
            progress: Mutex::new(Progress { answer, left, waker: None }),
            done: Condvar::new(),
            is_abandoned: false.into(),
            health: self.health.clone(),
            _hold: hold,
        });
        let (queue, parts) =
            (&self.shared.queue, (0..left).map(|index| Part(request.clone(), index)));
        if left > 0 && !(may_block && queue.run_alone(0, parts.clone())) {
            parts.for_each(|part| queue.send(0, part));
            queue.wake();
        }
        Pending(request)
    }

    /// Starts on `inputs`, and does not wait. `hold` is dropped once the queue is rid of them.
    pub fn submit(&self, inputs: Vec<Input>, hold: impl Send + Sync + 'static) -> Pending {
        self.start(inputs, Box::new(hold), false)
    }

    /// The same, but a single batch that can start at once is run on this thread. Handing it to
    /// another and back would only add two wake-ups to it.
    pub fn submit_here(&self, inputs: Vec<Input>, hold: impl Send + Sync + 'static) -> Pending {
        self.start(inputs, Box::new(hold), true)
    }

    /// One output for each input, in order.
    pub fn evaluate(&self, inputs: Vec<Input>) -> Answer {
        self.submit_here(inputs, ()).wait()
    }
}

/// Finishes what has been submitted.
impl Drop for Service {
    fn drop(&mut self) {
        if self.check_process().is_err() {
            return std::mem::forget((self.shared.clone(), std::mem::take(&mut self.drivers)));
        }
        self.shared.is_closed.store(true, Ordering::Relaxed);
        self.shared.queue.wake();
        self.drivers.drain(..).for_each(|driver| _ = driver.join());
    }
}
