use criterion::{Criterion, SamplingMode, Throughput};
use hayago::{
    cpu::{CpuBackend, Kernel},
    cuda::{CudaBackend, Device},
    go::Game,
    net::{Backend, Input, Network, Precision, Runner},
};

/// Every CPU kernel on one thread, and the GPU if there is one.
pub fn bench(criterion: &mut Criterion, games: &[Game]) {
    let device = Device::first().inspect_err(|cause| eprintln!("skipping CUDA: {cause}")).ok();
    for filters in [64, 192] {
        let network = Network::random(filters, 12, false, 0).unwrap();
        let mut group = criterion.benchmark_group(format!("backends/{filters}"));
        group.sample_size(10).sampling_mode(SamplingMode::Flat);
        let mut time = |backend: &dyn Backend, count: usize| {
            let about = backend.capabilities();
            let inputs: Vec<Input> =
                games.iter().cycle().step_by(67).take(count).map(Input::of).collect();
            let mut runner = Runner::new(backend).unwrap();
            group.throughput(Throughput::Elements(count as u64));
            let name = format!("{} {} {}", about.backend, about.precision, about.kernel);
            group
                .bench_function(name, |bencher| bencher.iter(|| runner.evaluate(&inputs).unwrap()));
        };
        for kernel in Kernel::available() {
            time(&CpuBackend::new(&network, kernel, 1).unwrap(), 8);
        }
        for (device, precision) in
            device.iter().flat_map(|device| [(device, Precision::Int8), (device, Precision::Fp16)])
        {
            let backend = CudaBackend::new(device, &network, Some(precision), None).unwrap();
            time(&backend, 16 * backend.capabilities().bulk_batch);
        }
    }
}
