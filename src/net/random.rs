//! Seeded random networks, for timing and checking kernels at any width.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Heads, LoadError, Network, PolicyHead, VALUE_UNITS, ValueHead, stored::StoredLayer};
use crate::{features::plane, go::POINTS, tensors::Numbers};

impl Network {
    /// An untrained network with a policy head, a value head if asked, and int8 scales.
    pub fn random(
        filters: usize,
        layers: usize,
        value: bool,
        seed: u64,
    ) -> Result<Self, LoadError> {
        LoadError::check_tower(filters, layers)?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut draw = |count: usize, variance: f32| -> Vec<f32> {
            let bound = (3.0 * variance).sqrt();
            (0..count).map(|_| bound * (2.0 * random.random::<f32>() - 1.0)).collect()
        };
        // He's variance keeps the activations' deviation near 0.5 at every depth, so that one
        // int8 scale fits them all.
        let mut file = Vec::new();
        let tower = (0..layers).map(|index| {
            let (side, inputs) = if index == 0 { (5, plane::COUNT) } else { (3, filters) };
            let (fan_in, start) = (side * side * inputs, file.len());
            file.extend_from_slice(bytemuck::cast_slice(&draw(
                fan_in * filters,
                2.0 / fan_in as f32,
            )));
            let weights = Numbers { bytes: start..file.len(), is_half: false };
            StoredLayer { side, weights, bias: draw(filters, 1e-3) }
        });
        let tower = tower.collect();
        let policy =
            PolicyHead { plane: draw(filters, 16.0 / filters as f32), bias: draw(POINTS, 0.1) };
        let value = value.then(|| ValueHead {
            plane: draw(filters, 4.0 / filters as f32),
            plane_bias: 0.1,
            ownership: (vec![0.0; filters], 0.0),
            hidden: draw((POINTS + 1) * VALUE_UNITS, 1.0 / POINTS as f32),
            hidden_bias: draw(VALUE_UNITS, 0.1),
            output: draw(VALUE_UNITS, 1.0 / VALUE_UNITS as f32),
            output_bias: -0.1,
        });
        Ok(Self {
            layers: tower,
            file: file.into(),
            tower: Default::default(),
            heads: Heads { policy: Some(policy), value },
            activation_scales: Some(vec![vec![3.0 / 255.0; filters]; layers]),
            // It has no accuracy to lose.
            int8_checked: true,
            checksum: 0,
        })
    }
}
