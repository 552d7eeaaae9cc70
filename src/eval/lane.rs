//! A back end's lane as the queue drives it.

use std::marker::PhantomData;

use super::queue::Batcher;
use crate::net::{Backend, BackendError, Input, Lane, Output};

/// One position on its way to a back end, which knows where its answer goes.
pub(super) trait Order {
    fn input(&self) -> &Input;

    /// One that is not is dropped, and never fulfilled.
    fn is_wanted(&self) -> bool {
        true
    }

    /// The first order of each batch hears how that went.
    fn note_batch(&self, _size: Result<usize, &BackendError>) {}

    fn fulfil(self, output: Result<&Output, &BackendError>);
}

pub(super) struct QueuedLane<O> {
    lane: Box<dyn Lane>,
    submitted: Result<(), BackendError>,
    orders: PhantomData<O>,
}

/// `depth` lanes of each back end, in turns, so that a few batches already use every GPU.
pub(super) fn lanes_in_turns<'a, O>(
    backends: impl Iterator<Item = &'a dyn Backend> + Clone,
    depth: usize,
    batch: usize,
) -> Result<Vec<QueuedLane<O>>, BackendError> {
    let queued = |lane| QueuedLane { lane, submitted: Ok(()), orders: PhantomData };
    (0..depth).flat_map(|_| backends.clone()).map(|at| at.lane(batch).map(queued)).collect()
}

impl<O: Order> QueuedLane<O> {
    fn fill(&mut self, orders: &[O]) -> Result<(), BackendError> {
        self.lane.inputs()?.iter_mut().zip(orders).for_each(|(slot, order)| *slot = *order.input());
        Ok(())
    }
}

fn deliver(orders: &mut Vec<impl Order>, outputs: Result<&[Output], BackendError>) {
    orders[0].note_batch(outputs.as_ref().map(|outputs| outputs.len()));
    for (index, order) in orders.drain(..).enumerate() {
        order.fulfil(outputs.as_ref().map(|outputs| &outputs[index]));
    }
}

impl<O: Order> Batcher for QueuedLane<O> {
    type Job = O;

    fn is_wanted(order: &O) -> bool {
        order.is_wanted()
    }

    fn submit(&mut self, orders: &[O]) {
        self.submitted = self.fill(orders).and_then(|()| self.lane.submit(orders.len()));
    }

    fn is_running(&self) -> bool {
        self.submitted.is_ok() && self.lane.is_running()
    }

    fn collect(&mut self, orders: &mut Vec<O>) {
        deliver(orders, self.submitted.clone().and_then(|()| self.lane.collect()));
    }

    fn run(&mut self, orders: &mut Vec<O>) {
        let outputs = self.fill(orders).and_then(|()| self.lane.run(orders.len()));
        deliver(orders, outputs);
    }
}
