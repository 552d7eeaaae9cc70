//! Holds a back end to the plain reference, in the terms that matter in a game.

use rayon::prelude::*;

use crate::net::{
    Backend, BackendError, Input, Network, Output, Precision, Quantized, Runner, reference,
};

/// Towers are large, so only this many positions have theirs compared.
const TOWER_POSITIONS: usize = 32;

/// How far a precision may stray from f32.
struct Tolerance {
    changed_top_moves: f64,
    divergence: f64,
    /// Allowed once, on top of that. A rare position drives activations past their int8 range, and
    /// would decide the mean of a small sample.
    outlier_divergence: f64,
    mean_value_error: f64,
    max_value_error: f64,
}

impl Tolerance {
    fn of(precision: Precision) -> Self {
        let (changed_top_moves, divergence, mean_value_error, max_value_error) = match precision {
            Precision::Fp32 => (0.005, 1e-5, 1e-4, 1e-3),
            Precision::Fp16 => (0.02, 2e-4, 3e-3, 0.03),
            // This bounds the rounding of the network. Its kernels are held to exact towers.
            Precision::Int8 => (0.2, 0.05, 0.05, 0.4),
        };
        let outlier_divergence = if precision == Precision::Int8 { 1.0 } else { 0.0 };
        Self {
            changed_top_moves,
            divergence,
            outlier_divergence,
            mean_value_error,
            max_value_error,
        }
    }
}

/// A back end's distance from the reference.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Findings {
    /// The share of positions with the reference's top move.
    pub top_move: f64,
    /// The mean Kullback-Leibler divergence of the policy from the reference's, in nats.
    pub policy_divergence: f64,
    /// The mean absolute error of the value.
    pub mean_value_error: f64,
    /// The largest.
    pub max_value_error: f64,
    /// What is wrong. Empty if it passed.
    pub faults: Vec<&'static str>,
}

/// Positions, with the reference's answers.
pub struct Standard {
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    /// For a calibrated network, the int8 answers and towers of the spread positions.
    int8: Option<Vec<(Output, Vec<f32>)>>,
}

fn spread(inputs: &[Input]) -> Vec<Input> {
    inputs.iter().step_by(inputs.len().div_ceil(TOWER_POSITIONS).max(1)).copied().collect()
}

fn divergence(expected: &Output, found: &Output) -> f64 {
    let pairs = expected.policy.iter().zip(&found.policy).filter(|(p, _)| **p > 0.0);
    pairs.map(|(&p, &q)| f64::from(p) * (f64::from(p) / f64::from(q).max(1e-45)).ln()).sum()
}

impl Standard {
    /// Runs the reference.
    pub fn new(network: &Network, inputs: Vec<Input>) -> Self {
        let outputs = inputs.par_iter().map(|input| reference::evaluate(network, input)).collect();
        let int8 = Quantized::new(network).ok().map(|quantized| {
            spread(&inputs).par_iter().map(|input| reference::int8(&quantized, input)).collect()
        });
        Self { inputs, outputs, int8 }
    }

    /// Compares a back end that holds the same network.
    pub fn check(&self, backend: &dyn Backend) -> Result<Findings, BackendError> {
        let precision = backend.capabilities().precision;
        let batch = self.inputs.len().min(backend.capabilities().bulk_batch);
        let outputs = Runner::with_batch(backend, batch)?.evaluate(&self.inputs)?;
        let mut findings = self.measure(&outputs, &Tolerance::of(precision));

        // Reversed and in threes, each position has another slot, other neighbours and another
        // batch size.
        let reversed: Vec<Input> = self.inputs.iter().rev().copied().collect();
        let mut again = Runner::with_batch(backend, 3)?.evaluate(&reversed)?;
        again.reverse();
        if bytemuck::cast_slice::<_, u32>(&again) != bytemuck::cast_slice::<_, u32>(&outputs) {
            findings.faults.push("a result depends on its batch");
        }
        if precision == Precision::Int8 {
            findings.faults.extend(self.int8_fault(backend)?);
        }
        Ok(findings)
    }

    fn measure(&self, outputs: &[Output], tolerance: &Tolerance) -> Findings {
        let (pairs, count) = (|| self.outputs.iter().zip(outputs), outputs.len() as f64);
        let changed = pairs().filter(|(a, b)| a.top_move() != b.top_move()).count() as f64;
        let value_errors = || pairs().map(|(a, b)| f64::from((a.value - b.value).abs()));
        let policy_divergence = pairs().map(|(a, b)| divergence(a, b)).sum::<f64>().abs() / count;
        let mean_value_error = value_errors().sum::<f64>() / count;
        let max_value_error = value_errors().fold(0.0, f64::max);
        let leaks = |(a, b): (&Output, &Output)| {
            a.policy.iter().zip(&b.policy).any(|(&p, &q)| p == 0.0 && q > 1e-20)
        };
        // Each is phrased as what must hold, so that a NaN fails it. Two top moves may be ties.
        let demands = [
            (pairs().all(|(a, b)| a.is_finite() && b.is_finite()), "an output is not finite"),
            (!pairs().any(leaks), "an illegal move has a probability"),
            (changed <= 2.0 + tolerance.changed_top_moves * count, "too many top moves differ"),
            (
                policy_divergence <= tolerance.divergence + tolerance.outlier_divergence / count,
                "the policy diverges",
            ),
            (mean_value_error <= tolerance.mean_value_error, "the mean value error is too large"),
            (max_value_error <= tolerance.max_value_error, "a value error is too large"),
        ];
        let faults =
            demands.into_iter().filter(|demand| !demand.0).map(|demand| demand.1).collect();
        Findings {
            top_move: 1.0 - changed / count,
            policy_divergence,
            mean_value_error,
            max_value_error,
            faults,
        }
    }

    fn int8_fault(&self, backend: &dyn Backend) -> Result<Option<&'static str>, BackendError> {
        let (inputs, expected) = (spread(&self.inputs), self.int8.as_deref().unwrap_or_default());
        let (outputs, towers) = backend.lane(inputs.len())?.inspect(&inputs)?;
        Ok(if !towers.iter().eq(expected.iter().flat_map(|(_, tower)| tower)) {
            Some("the int8 tower is not exact")
        } else if !outputs
            .iter()
            .zip(expected)
            .all(|(found, (expected, _))| found.is_within(expected, 2e-3))
        {
            Some("the heads disagree over an exact int8 tower")
        } else {
            None
        })
    }
}
