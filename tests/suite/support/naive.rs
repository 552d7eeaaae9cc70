//! Go and the input planes written straight from their definitions, sharing no code with the
//! product: no incremental state, no bitboards and no short cuts in ladders.

use hayago::go::{Color, Game, Move};

#[derive(Clone)]
pub struct Board {
    side: usize,
    stones: Vec<Option<Color>>,
    ko: Option<usize>,
}

impl Board {
    fn offset(&self, point: usize, (down, right): (isize, isize)) -> Option<usize> {
        let row = (point / 19).checked_add_signed(down).filter(|&row| row < self.side)?;
        let column = (point % 19).checked_add_signed(right).filter(|&column| column < self.side)?;
        Some(row * 19 + column)
    }

    fn neighbours(&self, point: usize) -> impl Iterator<Item = usize> {
        [(-1, 0), (1, 0), (0, -1), (0, 1)].into_iter().filter_map(move |by| self.offset(point, by))
    }

    /// The stones and the liberties of the chain at `start`.
    fn chain(&self, start: usize) -> (Vec<usize>, Vec<usize>) {
        let (mut stones, mut liberties, mut next) = (vec![start], vec![], 0);
        while let Some(&stone) = stones.get(next) {
            next += 1;
            for n in self.neighbours(stone) {
                if self.stones[n].is_none() && !liberties.contains(&n) {
                    liberties.push(n);
                } else if self.stones[n] == self.stones[start] && !stones.contains(&n) {
                    stones.push(n);
                }
            }
        }
        (stones, liberties)
    }

    /// The board after a legal move, and the number of stones captured.
    fn play(&self, point: usize, color: Color) -> Option<(Self, usize)> {
        if self.stones[point].is_some() || self.ko == Some(point) {
            return None;
        }
        let (mut after, mut captured) = (self.clone(), vec![]);
        after.stones[point] = Some(color);
        for n in self.neighbours(point) {
            if after.stones[n] == Some(!color) && after.chain(n).1.is_empty() {
                for stone in after.chain(n).0 {
                    after.stones[stone] = None;
                    captured.push(stone);
                }
            }
        }
        let (stones, liberties) = after.chain(point);
        let is_ko = captured.len() == 1 && stones.len() == 1 && liberties.len() == 1;
        after.ko = is_ko.then(|| captured[0]);
        (!liberties.is_empty()).then_some((after, captured.len()))
    }

    fn defences(&self, prey: usize) -> Vec<usize> {
        let (stones, mut points) = self.chain(prey);
        for n in stones.iter().flat_map(|&stone| self.neighbours(stone)) {
            if self.stones[n] == self.stones[prey].map(|color| !color) && self.chain(n).1.len() == 1
            {
                points.extend(self.chain(n).1);
            }
        }
        points
    }

    fn atari_captures(&self, prey: usize, point: usize, depth: usize) -> bool {
        let Some((after, _)) = self.play(point, !self.stones[prey].unwrap()) else { return false };
        depth < 80 && !after.defences(prey).iter().any(|&to| after.escapes(prey, to, depth + 1))
    }

    fn escapes(&self, prey: usize, point: usize, depth: usize) -> bool {
        let Some((after, _)) = self.play(point, self.stones[prey].unwrap()) else { return false };
        let liberties = after.chain(prey).1;
        liberties.len() > 2
            || liberties.len() == 2
                && !liberties.iter().any(|&to| after.atari_captures(prey, to, depth))
    }

    fn is_eye(&self, point: usize, color: Color) -> bool {
        let corners = [(-1, -1), (-1, 1), (1, -1), (1, 1)].map(|by| self.offset(point, by));
        let enemies = corners.iter().flatten().filter(|&&c| self.stones[c] == Some(!color)).count();
        self.neighbours(point).all(|n| self.stones[n] == Some(color))
            && enemies <= usize::from(corners.iter().all(Option::is_some))
    }
}

/// The planes of a game that began on an empty board, under positional superko.
pub fn planes(game: &Game) -> [u64; 361] {
    let (side, mover) = (game.position().size().side(), game.position().to_move());
    let mut board = Board { side, stones: vec![None; 361], ko: None };
    let (mut history, mut played_at) = (vec![board.stones.clone()], [0; 361]);
    for (turn, &(color, choice)) in game.moves().iter().enumerate() {
        match choice {
            Move::Pass => board.ko = None,
            Move::Play(point) => {
                board = board.play(point.index(), color).unwrap().0;
                played_at[point.index()] = turn;
                history.push(board.stones.clone());
            }
        }
    }
    let (mut planes, mut legal) = ([0; 361], [false; 361]);
    let bucket = |first: usize, count: usize| 1_u64 << (first + count.min(7));
    for point in (0..361).filter(|point| point / 19 < side && point % 19 < side) {
        let word = &mut planes[point];
        *word |= 1 << 3 | u64::from(mover == Color::Black) << 48;
        if let Some(color) = board.stones[point] {
            *word |= if color == mover { 1 } else { 2 };
            *word |= bucket(4, game.moves().len() - 1 - played_at[point]);
            *word |= bucket(12, board.chain(point).1.len() - 1);
            continue;
        }
        *word |= 1 << 2;
        let after = board.play(point, mover).filter(|(after, _)| !history.contains(&after.stones));
        if let Some((after, captured)) = after {
            legal[point] = true;
            let (stones, liberties) = after.chain(point);
            *word |= bucket(20, captured) | bucket(36, liberties.len() - 1);
            *word |= if liberties.len() == 1 { bucket(28, stones.len() - 1) } else { 0 };
            *word |= u64::from(!board.is_eye(point, mover)) << 46;
        }
    }
    for prey in (0..361).filter(|&point| board.stones[point].is_some()) {
        let (stones, liberties) = board.chain(prey);
        if stones.iter().any(|&stone| stone < prey) {
            continue;
        }
        if board.stones[prey] == Some(!mover) && liberties.len() == 2 {
            for to in liberties {
                planes[to] |= u64::from(legal[to] && board.atari_captures(prey, to, 0)) << 44;
            }
        } else if board.stones[prey] == Some(mover) && liberties.len() == 1 {
            for to in board.defences(prey) {
                planes[to] |= u64::from(legal[to] && board.escapes(prey, to, 0)) << 45;
            }
        }
    }
    planes
}
