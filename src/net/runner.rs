//! Blocking evaluation of any number of positions.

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

    /// One output for each input, in order.
    pub fn evaluate(&mut self, inputs: &[Input]) -> Result<Vec<Output>, BackendError> {
        let mut outputs = Vec::with_capacity(inputs.len());
        self.evaluate_into(inputs, &mut outputs).map(|()| outputs)
    }

    /// Appends one output for each input, in order.
    pub fn evaluate_into(
        &mut self,
        inputs: &[Input],
        outputs: &mut Vec<Output>,
    ) -> Result<(), BackendError> {
        let (depth, batches) = (self.lanes.len(), inputs.len().div_ceil(self.batch));
        let mut waiting = inputs.chunks(self.batch);
        for step in 0..batches + depth {
            let lane = &mut self.lanes[step % depth];
            if step >= depth {
                outputs.extend_from_slice(lane.collect()?);
            }
            if let Some(batch) = waiting.next() {
                lane.inputs()?[..batch.len()].copy_from_slice(batch);
                lane.submit(batch.len())?;
            }
        }
        Ok(())
    }
}
