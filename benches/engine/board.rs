use std::hint::black_box;

use criterion::{Criterion, Throughput};
use hayago::go::{Game, Position, Size, ladders};

pub fn bench(criterion: &mut Criterion, games: &[Game]) {
    let mut group = criterion.benchmark_group("board");
    group
        .throughput(Throughput::Elements(games.iter().map(|game| game.moves().len() as u64).sum()));
    group.bench_function("play", |bencher| {
        bencher.iter(|| {
            for game in games {
                let mut position = Position::new(Size::FULL);
                game.moves().iter().for_each(|&(color, to)| position.play(color, to).unwrap());
                black_box(position);
            }
        });
    });
    group.throughput(Throughput::Elements(games.len() as u64));
    type Part = fn(&Game) -> f32;
    let parts: [(&str, Part); 3] = [
        ("legal points", |game| game.legal_points().len() as f32),
        ("ladders", |game| ladders(game.position(), game.legal_points()).captures.len() as f32),
        ("score", Game::score),
    ];
    for (name, part) in parts {
        group.bench_function(name, |bencher| bencher.iter(|| games.iter().map(part).sum::<f32>()));
    }
}
