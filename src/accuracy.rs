//! How well a network predicts the moves and results of recorded games.

use rayon::prelude::*;

use crate::{
    corpus::Corpus,
    net::{Backend, BackendError, Input, Runner},
};

/// Sums over the positions seen so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Accuracy {
    /// Positions evaluated.
    pub positions: usize,
    /// Those from games with a known result.
    pub decided: usize,
    matched: usize,
    squared_error: f64,
}

impl Accuracy {
    /// Evaluates these positions of `corpus`, without symmetry, and tells `progress` how many are
    /// done.
    pub fn measure(
        backend: &dyn Backend,
        corpus: &Corpus,
        indices: &[usize],
        progress: impl Fn(usize),
    ) -> Result<Self, BackendError> {
        let (mut runner, mut sums) = (Runner::new(backend)?, Self::default());
        for indices in indices.chunks(16 * backend.capabilities().bulk_batch) {
            let samples = indices.par_iter().filter_map(|&index| corpus.sample(index));
            let (inputs, answers): (Vec<_>, Vec<_>) = samples
                .map(|sample| {
                    (Input::new(sample.planes(), sample.komi()), (sample.played, sample.result()))
                })
                .unzip();
            for (output, (played, result)) in runner.evaluate(&inputs)?.iter().zip(answers) {
                if !output.is_finite() {
                    return Err(BackendError("the network's output is not finite".into()));
                }
                sums.positions += 1;
                sums.matched += usize::from(output.top_move() == played.index());
                if let Some(result) = result {
                    sums.decided += 1;
                    sums.squared_error += f64::from(output.value - result).powi(2);
                }
            }
            progress(sums.positions);
        }
        Ok(sums)
    }

    /// The share of positions in which the policy's first choice was played.
    pub fn top1(&self) -> f64 {
        self.matched as f64 / self.positions as f64
    }

    /// The value's mean squared error against results of 1 and -1. Always answering 0 scores 1.
    pub fn value_mse(&self) -> Option<f64> {
        (self.decided > 0).then(|| self.squared_error / self.decided as f64)
    }
}
