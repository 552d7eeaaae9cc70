//! Searches many positions at once, on threads and batches that they all share.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, RwLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use super::{Estimate, Estimator, Findings, Surveyor};
use crate::{
    eval::{Client, Evaluator},
    go::Game,
    search::{Gathered, Leaf, Method, Models, Restriction, Search},
};

/// Searches at once: enough that a few endless ones hold up no other, and then as many as fill the
/// batches, since leaves from different trees cost no strength.
const SLOTS: [usize; 2] = [8, 256];

/// A position to search.
pub struct Task<Tag> {
    /// What its events are known by.
    pub tag: Tag,
    /// Makes the game when its turn has come.
    pub game: Box<dyn FnOnce() -> Game + Send>,
    /// The highest starts first, and among equals the oldest.
    pub priority: i64,
    /// It ends at this many visits,
    pub visits: u32,
    /// or after this long.
    pub time: Option<Duration>,
    /// How often to report before that.
    pub interval: Option<Duration>,
    /// Moves to leave alone.
    pub restrictions: Arc<[Restriction]>,
}

/// What becomes of a task. Each has exactly one that is not `Progress`.
pub enum Event<'a> {
    /// The search so far.
    Progress(&'a Game, Estimator<'a>, &'a Findings),
    /// The search has ended.
    Done(&'a Game, Estimator<'a>, &'a Findings),
    /// It was stopped before it began.
    Withdrawn,
    /// The back end failed, or there was no memory.
    Failed(String),
}

struct Job<Tag> {
    tag: Tag,
    /// Shared for visits, and taken whole to make room or to end it, which leaves none.
    search: RwLock<Option<Search>>,
    estimate: OnceLock<Estimate>,
    visits: u32,
    deadline: Option<Instant>,
    /// The interval, and when the next report is due.
    reporting: Option<(Duration, Mutex<Instant>)>,
    /// Leaves in flight, and threads that are gathering.
    busy: AtomicUsize,
    is_stopped: AtomicBool,
    failure: Mutex<Option<String>>,
    bytes: usize,
}

impl<Tag> Job<Tag> {
    fn is_over(&self, search: &Search) -> bool {
        let is_cut =
            || self.is_stopped.load(SeqCst) || self.deadline.is_some_and(|at| at < Instant::now());
        search.visits() >= self.visits
            || search.visits() > 0 && is_cut()
            || lock(&self.failure).is_some()
    }
}

struct State<Tag> {
    waiting: BTreeMap<(Reverse<i64>, u64), Task<Tag>>,
    added: u64,
    running: Arc<Vec<Arc<Job<Tag>>>>,
    free_bytes: usize,
    is_closed: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a pool searches with.
pub struct Resources {
    /// Runs the networks.
    pub evaluator: Evaluator,
    /// Gives leads and ownership.
    pub surveyor: Surveyor,
    /// How to search.
    pub method: Method,
    /// The networks and patterns to use.
    pub models: Models,
    /// Search threads.
    pub threads: usize,
    /// The most memory for all trees together.
    pub tree_bytes: usize,
    /// Seeds the rollouts.
    pub seed: u64,
}

/// Tasks, and what searches them. Any thread may add or stop one while it [runs](Pool::run).
pub struct Pool<'a, Tag> {
    resources: &'a Resources,
    state: Mutex<State<Tag>>,
    changed: Condvar,
    listener: &'a (dyn Fn(&Tag, Event) -> bool + Sync),
    is_abandoned: AtomicBool,
}

impl<'a, Tag: Send + Sync> Pool<'a, Tag> {
    /// `listener` is called on any thread. Once it returns false, all tasks are cut short or dropped.
    pub fn new(
        resources: &'a Resources,
        listener: &'a (dyn Fn(&Tag, Event) -> bool + Sync),
    ) -> Self {
        let (waiting, running, free_bytes) =
            (BTreeMap::new(), Arc::default(), resources.tree_bytes);
        let state = Mutex::new(State { waiting, added: 0, running, free_bytes, is_closed: false });
        Self { resources, state, changed: Condvar::new(), listener, is_abandoned: false.into() }
    }

    fn tell(&self, tag: &Tag, event: Event) {
        self.is_abandoned.fetch_or(!(self.listener)(tag, event), SeqCst);
    }

    /// Queues `tasks`.
    pub fn add(&self, tasks: impl IntoIterator<Item = Task<Tag>>) {
        let state = &mut *lock(&self.state);
        for task in tasks {
            state.added += 1;
            state.waiting.insert((Reverse(task.priority), state.added), task);
        }
        self.changed.notify_all();
    }

    /// The tasks that have not begun.
    pub fn waiting(&self) -> usize {
        lock(&self.state).waiting.len()
    }

    /// Ends the tasks that are `chosen`, with what they have found.
    pub fn stop(&self, chosen: impl Fn(&Tag) -> bool) {
        let mut state = lock(&self.state);
        state.running.iter().for_each(|job| _ = job.is_stopped.fetch_or(chosen(&job.tag), SeqCst));
        state.waiting.retain(|_, task| {
            chosen(&task.tag).then(|| self.tell(&task.tag, Event::Withdrawn)).is_none()
        });
    }

    /// Searches while `feed` adds tasks, and then until none is left.
    pub fn run<T>(&self, feed: impl FnOnce() -> T) -> T {
        let threads = self.resources.threads;
        thread::scope(|scope| {
            (0..threads).for_each(|turn| _ = scope.spawn(move || self.work(threads, turn)));
            let fed = feed();
            lock(&self.state).is_closed = true;
            self.changed.notify_all();
            fed
        })
    }

    fn start(&self, task: Task<Tag>, state: &mut State<Tag>) {
        // Half at most, so that there is always some for the next.
        let bytes = Search::bytes_for(task.visits).min(state.free_bytes / 2);
        let mut search = match Search::new(
            self.resources.method,
            self.resources.models.clone(),
            bytes,
            self.resources.seed,
        ) {
            Ok(search) => search,
            Err(cause) => return self.tell(&task.tag, Event::Failed(cause.to_string())),
        };
        let (game, now) = ((task.game)(), Instant::now());
        search.restrict(&task.restrictions);
        search.start(&game, None, Some(task.visits));
        state.free_bytes -= bytes;
        let job = Job {
            tag: task.tag,
            search: RwLock::new(Some(search)),
            estimate: OnceLock::new(),
            visits: task.visits,
            deadline: task.time.map(|time| now + time),
            reporting: task.interval.map(|interval| (interval, Mutex::new(now + interval))),
            busy: 0.into(),
            is_stopped: false.into(),
            failure: None.into(),
            bytes,
        };
        state.running = Arc::new(state.running.iter().cloned().chain([Arc::new(job)]).collect());
    }

    /// The jobs to work on, once there are any; or none, when all is done.
    fn running(&self, may_wait: bool) -> Arc<Vec<Arc<Job<Tag>>>> {
        let (mut state, slots) =
            (lock(&self.state), self.resources.evaluator.appetite().clamp(SLOTS[0], SLOTS[1]));
        loop {
            if self.is_abandoned.load(SeqCst) {
                state.waiting.clear();
                state.running.iter().for_each(|job| job.is_stopped.store(true, SeqCst));
            }
            while state.running.len() < slots
                && let Some((_, task)) = state.waiting.pop_first()
            {
                self.start(task, &mut state);
            }
            if !state.running.is_empty() || state.is_closed || !may_wait {
                return state.running.clone();
            }
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn work(&self, threads: usize, mut turn: usize) {
        let (mut client, appetite) =
            (self.resources.evaluator.client(), self.resources.evaluator.appetite());
        let share = appetite.div_ceil(threads);
        loop {
            let jobs = self.running(client.in_flight() == 0);
            if jobs.is_empty() && client.in_flight() == 0 {
                return;
            }
            // Round the jobs, until this thread has its share or none of them has a leaf to give.
            let (mut barren, mut left) = (0, share.max(jobs.len()));
            while barren < jobs.len() && client.in_flight() < share && left > 0 {
                turn += 1;
                let leaves = appetite.div_ceil(jobs.len()).max(threads);
                let gave = self.gather(&jobs[turn % jobs.len()], leaves, &mut client);
                (barren, left) = if gave { (0, left - 1) } else { (barren + 1, left) };
            }
            if client.in_flight() == 0 && barren == jobs.len() && !self.resources.evaluator.help() {
                thread::yield_now();
            }
            // All that have come, so that the lock above is taken once a batch.
            while let Some(((job, leaf), answer)) = client.receive() {
                let search = job.search.read().unwrap_or_else(PoisonError::into_inner);
                if let Some(Err(cause)) = search.as_ref().map(|search| search.apply(leaf, answer)) {
                    *lock(&job.failure) = Some(cause.0);
                }
                drop(search);
                self.release(&job);
                if !client.has_answer() {
                    break;
                }
            }
        }
    }

    /// Starts one visit, if the job can take one.
    fn gather(
        &self,
        job: &Arc<Job<Tag>>,
        leaves: usize,
        client: &mut Client<(Arc<Job<Tag>>, Leaf)>,
    ) -> bool {
        let guard = job.search.read().unwrap_or_else(PoisonError::into_inner);
        let (Some(search), others) = (guard.as_ref(), job.busy.fetch_add(1, SeqCst)) else {
            return false;
        };
        let gave = !job.is_over(search)
            && others < search.leaves_allowed(leaves)
            && Gathered::Progress
                == search.gather(search.pace(), |query, leaf| {
                    job.busy.fetch_add(1, SeqCst);
                    client.request(query, (job.clone(), leaf));
                });
        if let Some((interval, due)) = &job.reporting
            && let Ok(mut due) = due.try_lock()
            && *due < Instant::now()
            && search.visits() > 0
        {
            self.report(job, search, false);
            *due = Instant::now() + *interval;
        }
        drop(guard);
        self.release(job);
        gave
    }

    fn report(&self, job: &Job<Tag>, search: &Search, is_done: bool) {
        let game = search.game();
        let estimate = || job.estimate.get_or_init(|| self.resources.surveyor.estimate(game));
        let event = if is_done { Event::Done } else { Event::Progress };
        self.tell(&job.tag, event(game, &estimate, &Findings::of(search, &estimate, 0)));
    }

    /// Whoever leaves a job with nothing in flight makes room in it or ends it, if it needs that.
    fn release(&self, job: &Arc<Job<Tag>>) {
        let needs_care = |search: &Option<Search>| {
            search.as_ref().is_some_and(|search| search.needs_room() || job.is_over(search))
        };
        if job.busy.fetch_sub(1, SeqCst) > 1
            || !needs_care(&job.search.read().unwrap_or_else(PoisonError::into_inner))
        {
            return;
        }
        let mut guard = job.search.write().unwrap_or_else(PoisonError::into_inner);
        if job.busy.load(SeqCst) > 0 {
            return;
        }
        let Some(search) = guard.take_if(|search| job.is_over(search)) else {
            return guard
                .iter_mut()
                .filter(|search| search.needs_room())
                .for_each(Search::make_room);
        };
        drop(guard);
        match lock(&job.failure).take() {
            Some(cause) => self.tell(&job.tag, Event::Failed(cause)),
            None => self.report(job, &search, true),
        }
        drop(search);
        let state = &mut *lock(&self.state);
        state.running = Arc::new(
            state.running.iter().filter(|other| !Arc::ptr_eq(other, job)).cloned().collect(),
        );
        state.free_bytes += job.bytes;
    }
}
