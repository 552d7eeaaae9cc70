//! Where a batch's time goes, and how speed depends on the batch size.

mod chart;
mod table;
mod timeline;

use std::time::Instant;

use crate::net::{Backend, BackendError, Capabilities, Input, Lane, Runner, Span, SpanKind};

/// Bounds the memory and the time that a very fast back end's samples take.
const MOST_SAMPLES: usize = 10_000;

/// One batch size. Times are in seconds, from packed planes to probabilities in host memory.
#[derive(Clone, Debug, serde::Serialize)]
pub struct SweepPoint {
    /// Positions in a batch.
    pub batch: usize,
    /// Evaluations a second with several batches in flight.
    pub per_second: f64,
    /// The 50th, 90th and 99th percentiles of a lone batch's time.
    pub latency: [f64; 3],
    /// The lone batches that were timed.
    pub samples: usize,
    /// How much longer than its lone median a batch takes when the lanes are kept full.
    pub queue_wait: f64,
}

/// A back end's profile. It prints as tables.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Profile {
    /// What was profiled.
    pub backend: Capabilities,
    /// The batch size of `spans`.
    pub batch: usize,
    /// Operations a second that the hardware behind `spans` could do, if that is known.
    pub peak_operations: Option<f64>,
    /// Each step, with its median time.
    pub spans: Vec<Span>,
    /// A lone batch's median time less that of its steps: filling, launching, the gaps between
    /// launches, and waking the host. On a CPU with several threads it has no meaning, and is 0.
    pub launch_gaps: f64,
    /// By batch size.
    pub sweep: Vec<SweepPoint>,
}

/// Calls `sample` once to warm up, and then until `seconds` have passed; at least once more.
fn sample_for<T>(
    seconds: f64,
    mut sample: impl FnMut() -> Result<T, BackendError>,
) -> Result<Vec<T>, BackendError> {
    sample()?;
    let (started, mut samples) = (Instant::now(), vec![]);
    while samples.is_empty()
        || (started.elapsed().as_secs_f64() < seconds && samples.len() < MOST_SAMPLES)
    {
        samples.push(sample()?);
    }
    Ok(samples)
}

/// By nearest rank.
fn percentiles<const N: usize>(mut samples: Vec<f64>, percents: [usize; N]) -> [f64; N] {
    samples.sort_by(f64::total_cmp);
    percents.map(|percent| samples[(percent * samples.len()).div_ceil(100) - 1])
}

fn lone_batch(lane: &mut dyn Lane, inputs: &[Input]) -> Result<f64, BackendError> {
    let started = Instant::now();
    lane.inputs()?.copy_from_slice(inputs);
    lane.run(inputs.len())?;
    Ok(started.elapsed().as_secs_f64())
}

fn batch_of(positions: &[Input], count: usize) -> Vec<Input> {
    positions.iter().cycle().take(count).copied().collect()
}

impl SweepPoint {
    fn measure(
        backend: &dyn Backend,
        positions: &[Input],
        batch: usize,
        seconds: f64,
    ) -> Result<Self, BackendError> {
        let (mut lane, inputs) = (backend.lane(batch)?, batch_of(positions, batch));
        let times = sample_for(seconds, || lone_batch(lane.as_mut(), &inputs))?;
        let (samples, latency) = (times.len(), percentiles(times, [50, 90, 99]));
        drop(lane);

        let mut runner = Runner::with_batch(backend, batch)?;
        let per_second = runner.throughput(positions, seconds)?;
        // Little's law: the time in the system is the number in it over the rate.
        let loaded = (runner.depth() * batch) as f64 / per_second;
        Ok(Self { batch, per_second, latency, samples, queue_wait: (loaded - latency[0]).max(0.0) })
    }
}

impl Profile {
    /// Traces batches of `batch`, then sweeps `sweep`. Each measurement takes about `seconds`.
    pub fn measure(
        backend: &dyn Backend,
        positions: &[Input],
        batch: usize,
        sweep: &[usize],
        seconds: f64,
    ) -> Result<Self, BackendError> {
        let (mut lane, inputs) = (backend.lane(batch)?, batch_of(positions, batch));
        let [lone] = percentiles(sample_for(seconds, || lone_batch(lane.as_mut(), &inputs))?, [50]);
        let traces = sample_for(seconds, || lane.trace(batch))?;
        let mut spans = traces[0].clone();
        for (index, span) in spans.iter_mut().enumerate() {
            [span.seconds] =
                percentiles(traces.iter().map(|trace| trace[index].seconds).collect(), [50]);
        }
        let steps: f64 = spans
            .iter()
            .filter(|span| span.kind != SpanKind::FusedLayer)
            .map(|span| span.seconds)
            .sum();
        let sweep =
            sweep.iter().map(|&batch| SweepPoint::measure(backend, positions, batch, seconds));
        Ok(Self {
            backend: backend.capabilities().clone(),
            batch,
            peak_operations: backend.peak_operations(),
            spans,
            launch_gaps: (lone - steps).max(0.0),
            sweep: sweep.collect::<Result<_, _>>()?,
        })
    }
}

#[test]
fn percentiles_are_by_nearest_rank() {
    assert_eq!(
        percentiles((1..=200).rev().map(f64::from).collect(), [50, 90, 99]),
        [100.0, 180.0, 198.0]
    );
    assert_eq!(percentiles(vec![3.0], [50, 99]), [3.0, 3.0]);
}
