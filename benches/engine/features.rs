use std::hint::black_box;

use criterion::{Criterion, Throughput};
use hayago::{features::Symmetry, go::Game, net::Input};

pub fn bench(criterion: &mut Criterion, games: &[Game]) {
    let mut group = criterion.benchmark_group("features");
    group.throughput(Throughput::Elements(games.len() as u64));
    group.bench_function("encode", |bencher| {
        bencher.iter(|| games.iter().for_each(|game| _ = black_box(Input::of(game))));
    });
    let planes = Input::of(&games[games.len() / 2]).planes;
    group.throughput(Throughput::Elements(8));
    group.bench_function("symmetry", |bencher| {
        bencher.iter(|| {
            Symmetry::all().for_each(|symmetry| _ = black_box(symmetry.apply(black_box(&planes))))
        });
    });
}
