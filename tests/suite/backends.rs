use hayago::{
    cpu::{CpuBackend, Kernel},
    go::KoRule,
    net::{
        Backend, BackendError, Capabilities, Input, Lane, Network, Output, Precision, Quantized,
        Runner, WIDTHS, reference,
    },
    verify::Standard,
};
use rand::RngExt;

use crate::support::{cpu_backend, game_from, random_game, seeded, weights::WeightsFile};

fn positions(count: usize) -> Vec<Input> {
    let game = |index: usize| {
        random_game(19, KoRule::Positional, 1 + index * 400 / count, index as u64, |_| {})
    };
    (0..count).map(|index| Input::of(&game(index))).collect()
}

#[test]
fn every_cpu_kernel_matches_the_reference_at_every_width() {
    for (filters, layers) in WIDTHS.into_iter().zip([1, 4, 3, 2, 2]) {
        let network = Network::random(filters, layers, true, 1).unwrap();
        let standard = Standard::new(&network, positions(5));
        for kernel in Kernel::available() {
            let findings = standard.check(&CpuBackend::new(&network, kernel, 2).unwrap()).unwrap();
            assert!(findings.faults.is_empty(), "{filters} {kernel:?} {findings:?}");
        }
    }
}

#[test]
fn int8_stays_exact_at_the_ends_of_its_range() {
    // Every weight is 127 or -127 and most bytes are 255, which saturating instructions get wrong.
    let bytes = WeightsFile::changed(|file| {
        file.fill("tower.9.bias", &[64], 6e4);
        file.fill("tower.10.weight", &[64, 64, 3, 3], 1.0);
        file.fill("tower.9.scale", &[64], 0.01);
        file.fill("tower.10.scale", &[64], 6.0);
        file.fill("tower.11.weight", &[64, 64, 3, 3], -0.001);
        file.fill("tower.11.bias", &[64], 900.0);
        file.fill("tower.11.scale", &[64], 4.0);
    });
    assert_int8_is_exact(&bytes);
}

#[test]
fn int8_stays_exact_at_the_largest_sums_of_the_widest_tower() {
    // Away from the edge a sum is 255 x 127 x 9 x 384, of either sign, which takes 28 bits.
    let filters = WIDTHS[WIDTHS.len() - 1];
    for (weight, bias) in [(0.01, 0.0), (-0.01, 1e4)] {
        assert_int8_is_exact(&WeightsFile::changed(|file| {
            file.tensors.clear();
            file.fill("tower.0.weight", &[filters, 49, 5, 5], 0.0);
            file.fill("tower.0.bias", &[filters], 255.0);
            file.fill("tower.0.scale", &[filters], 1.0);
            file.fill("tower.1.weight", &[filters, filters, 3, 3], weight);
            file.fill("tower.1.bias", &[filters], bias);
            file.fill("tower.1.scale", &[filters], 40.0);
            file.fill("policy.weight", &[filters], 0.0);
            file.fill("policy.bias", &[361], 0.0);
        }));
    }
}

fn assert_int8_is_exact(weights: &[u8]) {
    let (network, input) = (Network::from_bytes(weights).unwrap(), positions(1));
    let expected = reference::int8(&Quantized::new(&network).unwrap(), &input[0]).1;
    assert!(expected.iter().any(|&byte| byte != expected[0]));
    for kernel in
        Kernel::available().into_iter().filter(|kernel| kernel.precision() == Precision::Int8)
    {
        let mut lane = CpuBackend::new(&network, kernel, 1).unwrap().lane(1).unwrap();
        assert!(lane.inspect(&input).unwrap().1 == expected, "{kernel:?}");
    }
}

#[test]
fn extreme_boards_and_arbitrary_bits_give_the_references_finite_answers() {
    let mut random = seeded(0);
    let boards = ["(;AB[aa:sr][as:rs]PL[W])", "(;AB[aa:sr][as:rs]PL[B])", "(;KM[-361])"];
    let mut inputs = boards.map(|board| Input::of(&game_from(board))).to_vec();
    inputs.extend(
        [[0; 361], [!0; 361], std::array::from_fn(|_| random.random())]
            .map(|planes| Input::new(planes, 7.5)),
    );
    let network = Network::embedded().unwrap();
    let quantized = Quantized::new(&network).unwrap();
    for kernel in Kernel::available() {
        let outputs = Runner::new(&CpuBackend::new(&network, kernel, 1).unwrap())
            .unwrap()
            .evaluate(&inputs)
            .unwrap();
        for (input, output) in inputs.iter().zip(&outputs) {
            let expected = match kernel.precision() {
                Precision::Int8 => reference::int8(&quantized, input).0,
                _ => reference::evaluate(&network, input),
            };
            assert!(output.is_within(&expected, 5e-3), "{kernel:?}");
        }
        assert_eq!(outputs[1].policy, [0.0; 361], "Black has no legal move");
    }
}

#[test]
fn a_batch_outside_a_lanes_capacity_is_an_error() {
    let backend = cpu_backend(1);
    assert!(backend.lane(0).is_err() && backend.lane(5000).is_err());
    assert!(backend.lane(2).unwrap().submit(3).is_err());
    assert!(Runner::new(&backend).unwrap().evaluate(&[]).unwrap().is_empty());
}

/// A sound back end, with a fault added to its outputs or its tower.
#[derive(Clone, Copy)]
struct Fault(fn(&mut [Output]), fn(&mut [f32]));
struct Faulty<T>(T, Fault, Vec<Output>);

impl Backend for Faulty<CpuBackend> {
    fn capabilities(&self) -> &Capabilities {
        self.0.capabilities()
    }

    fn lane(&self, capacity: usize) -> Result<Box<dyn Lane>, BackendError> {
        Ok(Box::new(Faulty(self.0.lane(capacity)?, self.1, vec![])))
    }
}

impl Lane for Faulty<Box<dyn Lane>> {
    fn inputs(&mut self) -> Result<&mut [Input], BackendError> {
        self.0.inputs()
    }

    fn submit(&mut self, count: usize) -> Result<(), BackendError> {
        self.0.submit(count)
    }

    fn collect(&mut self) -> Result<&[Output], BackendError> {
        self.2 = self.0.collect()?.into();
        self.1.0(&mut self.2);
        Ok(&self.2)
    }

    fn tower(&mut self) -> Result<Vec<f32>, BackendError> {
        let mut tower = self.0.tower()?;
        self.1.1(&mut tower);
        Ok(tower)
    }
}

#[test]
fn verify_catches_each_kind_of_fault() {
    let standard = Standard::new(&Network::embedded().unwrap(), positions(8));
    let mut faults = vec![
        (Fault(|outputs| outputs[0].value = f32::NAN, |_| {}), "an output is not finite"),
        (Fault(|outputs| outputs[0].policy[9] = f32::NAN, |_| {}), "an output is not finite"),
        (Fault(|outputs| outputs[0].value += 1e-6, |_| {}), "a result depends on its batch"),
        (
            Fault(|outputs| outputs.iter_mut().for_each(|o| o.value += 0.1), |_| {}),
            "the mean value error is too large",
        ),
        (
            Fault(|outputs| outputs.iter_mut().for_each(|o| o.policy.reverse()), |_| {}),
            "the policy diverges",
        ),
    ];
    if cpu_backend(1).capabilities().precision == Precision::Int8 {
        faults.push((Fault(|_| {}, |tower| tower[5000] += 1.0), "the int8 tower is not exact"));
    }
    for (fault, message) in faults {
        let findings = standard.check(&Faulty(cpu_backend(1), fault, vec![])).unwrap();
        assert!(findings.faults.contains(&message), "{message}: {findings:?}");
    }
}
