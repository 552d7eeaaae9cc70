use rand::{RngExt, seq::IndexedRandom};

use crate::support::{parsers, seeded};

const PIECES: [&str; 12] =
    ["", "(", "]", "\\", "\n", " ", "-1", "99999999999999999999", "1e999", "nan", "碁", "\u{feff}"];

#[test]
fn no_parser_minds_damage_to_a_valid_input() {
    let mut random = seeded(0);
    for (valid, parse) in parsers::ALL {
        parse(valid.as_bytes());
        for _ in 0..150 {
            let mut bytes = valid.as_bytes().to_vec();
            for _ in 0..random.random_range(1..4) {
                let (at, noise) =
                    (random.random_range(0..=bytes.len()), random.random::<[u8; 4]>());
                let end = bytes.len().min(at + random.random_range(0..3));
                let piece = PIECES.choose(&mut random).unwrap().as_bytes();
                bytes.splice(
                    at..end,
                    if noise[0] % 2 == 0 { piece } else { &noise[1..] }.iter().copied(),
                );
            }
            parse(&bytes);
        }
    }
}
