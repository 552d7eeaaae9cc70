//! How well a network or a linear policy predicts the moves and results of recorded games.

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::{
    corpus::{Corpus, Sample},
    features::Symmetry,
    go::{Game, Outcome, Size},
    net::{Backend, BackendError, Input, Output, Runner},
    rollout::{Board, Linear, Patterns, Playout, Survey},
    sgf::Record,
};

/// The value's error is also given for each run of so many moves.
pub const PHASE_MOVES: usize = 50;
/// The last has no end.
const PHASES: usize = 6;
/// As in the paper's comparison.
const ROLLOUTS: usize = 100;

/// Sums over the positions seen so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Accuracy {
    /// Positions evaluated.
    pub positions: usize,
    matched: usize,
    /// By phase: the positions with a known result, and their squared error.
    errors: [(usize, f64); PHASES],
}

fn mean((count, sum): (usize, f64)) -> Option<f64> {
    (count > 0).then(|| sum / count as f64)
}

impl Accuracy {
    /// Evaluates these positions of `corpus`, as they are or as the mean of all `symmetries`, and
    /// tells `progress` how many are done.
    pub fn measure(
        backend: &dyn Backend,
        corpus: &Corpus,
        indices: &[usize],
        symmetries: bool,
        progress: impl Fn(usize),
    ) -> Result<Self, BackendError> {
        let (mut runner, mut sums) = (Runner::new(backend)?, Self::default());
        let turns: Vec<Symmetry> = Symmetry::all().take(if symmetries { 8 } else { 1 }).collect();
        for indices in indices.chunks(16 * backend.capabilities().bulk_batch) {
            let samples = indices.par_iter().filter_map(|&index| corpus.sample(index));
            let (inputs, answers): (Vec<Vec<_>>, Vec<_>) = samples
                .map(|sample| {
                    let input = Input::new(sample.planes(), sample.komi());
                    let inputs = turns.iter().map(|&turn| input.turned(turn)).collect();
                    (inputs, (sample.played, sample.moves_before, sample.result()))
                })
                .unzip();
            let outputs = runner.evaluate(&inputs.concat())?;
            for (outputs, (played, moves, result)) in outputs.chunks(turns.len()).zip(answers) {
                let output = Output::mean(turns.iter().copied().zip(outputs));
                if !output.is_finite() {
                    return Err(BackendError("the network's output is not finite".into()));
                }
                sums.matched += usize::from(output.top_move() == played.index());
                sums.add(moves, output.value, result);
            }
            progress(sums.positions);
        }
        Ok(sums)
    }

    fn add(&mut self, moves: usize, value: f32, result: Option<f32>) {
        let (count, sum) = &mut self.errors[(moves / PHASE_MOVES).min(PHASES - 1)];
        self.positions += 1;
        *count += usize::from(result.is_some());
        *sum += result.map_or(0.0, |result| f64::from(value - result).powi(2));
    }

    /// The same for the mean result of rollouts, which has no policy.
    pub fn of_rollouts(patterns: &Patterns, corpus: &Corpus, indices: &[usize], seed: u64) -> Self {
        let judge = |&index: &usize| {
            let (sample, mut sum) = (corpus.sample(index)?, 0.0);
            let mut random = Xoshiro256PlusPlus::seed_from_u64(seed.wrapping_add(index as u64));
            let start = Playout::new(patterns, &sample.position);
            for mut playout in std::iter::repeat_n(start, ROLLOUTS) {
                playout.finish(&mut random);
                let lead = playout.area_lead() as f32 - sample.white_bonus;
                sum += Outcome::Score(lead).value_for(sample.position.to_move());
            }
            Some((sample.moves_before, sum / ROLLOUTS as f32, sample.result()))
        };
        let (judged, mut sums) =
            (indices.par_iter().filter_map(judge).collect::<Vec<_>>(), Self::default());
        judged.into_iter().for_each(|(moves, value, result)| sums.add(moves, value, result));
        sums
    }

    /// The same for a linear policy, which has no value.
    pub fn of_linear(
        patterns: &Patterns,
        policy: Linear,
        corpus: &Corpus,
        indices: &[usize],
    ) -> Self {
        let is_matched = |sample: &Sample| {
            let policy = patterns.probabilities(&Board::new(&sample.position), policy);
            Output { policy, value: 0.0 }.top_move() == sample.played.index()
        };
        let samples = indices.par_iter().filter_map(|&index| corpus.sample(index));
        Self {
            positions: indices.len(),
            matched: samples.filter(is_matched).count(),
            ..Self::default()
        }
    }

    /// The share of positions in which the policy's first choice was played.
    pub fn top1(&self) -> f64 {
        self.matched as f64 / self.positions as f64
    }

    /// The value's mean squared error against results of 1 and -1. Always answering 0 scores 1.
    pub fn value_mse(&self) -> Option<f64> {
        mean((self.decided(), self.errors.iter().map(|phase| phase.1).sum()))
    }

    /// The same for each run of [`PHASE_MOVES`].
    pub fn value_mse_by_move(&self) -> [Option<f64>; PHASES] {
        self.errors.map(mean)
    }

    /// The positions from games with a known result.
    pub fn decided(&self) -> usize {
        self.errors.iter().map(|phase| phase.0).sum()
    }
}

/// How the count of finished games compares with their records.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Counts {
    /// Games whose record has a margin.
    pub games: usize,
    /// Those in which the count names the same winner.
    pub winners: usize,
    /// Those in which it is within a point of the margin.
    pub within_a_point: usize,
}

impl Counts {
    /// Counts each of the `records` that was counted, as `final_score` would.
    pub fn measure(patterns: &Patterns, records: &[Record], seed: u64) -> Self {
        let count = |record: &Record| {
            let Some(Outcome::Score(recorded)) = record.outcome else { return None };
            let mut game = record.game_before(None, &Game::new(Size::FULL)).ok()?;
            game.set_scoring(record.likely_scoring());
            let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
            Some((
                recorded,
                Survey::until_clear(patterns, game.position(), &mut random).score(&game),
            ))
        };
        let leads: Vec<(f32, f32)> = records.par_iter().filter_map(count).collect();
        let winner = |lead| Outcome::Score(lead).winner();
        Self {
            games: leads.len(),
            winners: leads
                .iter()
                .filter(|&&(recorded, ours)| winner(recorded) == winner(ours))
                .count(),
            within_a_point: leads
                .iter()
                .filter(|&&(recorded, ours)| (recorded - ours).abs() <= 1.0)
                .count(),
        }
    }
}
