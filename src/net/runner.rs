//! Blocking evaluation of any number of positions.

use std::{hint::black_box, time::Instant};

use super::{Backend, BackendError, Input, Lane, Output};

/// Feeds a back end from one thread, with several batches in flight.
pub struct Runner {
    lanes: Vec<Box<dyn Lane>>,
    batch: usize,
}

impl Runner {
    /// Uses the batch size that suits the back end.
    pub fn new(backend: &dyn Backend) -> Result<Self, BackendError> {
        Self::with_batch(backend, backend.capabilities().bulk_batch)
    }

    /// Sends at most `batch` positions at a time.
    pub fn with_batch(backend: &dyn Backend, batch: usize) -> Result<Self, BackendError> {
        // One being filled, one being computed and one being read: more would only wait.
        let lanes = (0..backend.capabilities().lanes.min(3)).map(|_| backend.lane(batch));
        Ok(Self { lanes: lanes.collect::<Result<_, _>>()?, batch })
    }

    /// The batches that it keeps in flight.
    pub fn depth(&self) -> usize {
        self.lanes.len()
    }

    /// One output for each input, in order.
    pub fn evaluate(&mut self, inputs: &[Input]) -> Result<Vec<Output>, BackendError> {
        let mut outputs = Vec::with_capacity(inputs.len());
        self.stream(inputs.chunks(self.batch), |batch| outputs.extend_from_slice(batch))?;
        Ok(outputs)
    }

    /// Evaluations a second over about `seconds`, cycling through `positions`. It includes copying
    /// each input in from ordinary memory, and each output out to it.
    pub fn throughput(&mut self, positions: &[Input], seconds: f64) -> Result<f64, BackendError> {
        let inputs: Vec<Input> =
            positions.iter().cycle().take(positions.len() + self.batch).copied().collect();
        let (batch, mut outputs, mut done) = (self.batch, Vec::new(), 0);
        let batches = (0..).map(|number| &inputs[number * batch % positions.len()..][..batch]);
        // A lane's first batch builds its graph.
        self.stream(batches.clone().take(self.depth()), |_| {})?;
        let started = Instant::now();
        let in_time = batches
            .enumerate()
            .take_while(|(number, _)| *number == 0 || started.elapsed().as_secs_f64() < seconds);
        self.stream(in_time.map(|(_, inputs)| inputs), |batch| {
            batch.clone_into(black_box(&mut outputs));
            done += batch.len();
        })?;
        Ok(done as f64 / started.elapsed().as_secs_f64())
    }

    fn stream<'a>(
        &mut self,
        batches: impl Iterator<Item = &'a [Input]>,
        mut receive: impl FnMut(&[Output]),
    ) -> Result<(), BackendError> {
        let (depth, mut batches) = (self.depth(), batches.fuse());
        let (mut submitted, mut collected) = (0, 0);
        loop {
            if submitted - collected < depth
                && let Some(batch) = batches.next()
            {
                let lane = &mut self.lanes[submitted % depth];
                lane.inputs()?[..batch.len()].copy_from_slice(batch);
                lane.submit(batch.len())?;
                submitted += 1;
            } else if collected < submitted {
                receive(self.lanes[collected % depth].collect()?);
                collected += 1;
            } else {
                return Ok(());
            }
        }
    }
}
