//! BM25 over any set of passages.

const K1: f32 = 1.2;
const B: f32 = 0.5;

pub struct Scores {
    /// For each passage, its length and where its counts end.
    passages: Vec<(f32, usize)>,
    /// Each wanted term that a passage holds, and how often.
    counts: Vec<(usize, f32)>,
    rarities: Vec<f32>,
    mean_length: f32,
}

impl Scores {
    pub fn of<'a>(wanted: impl Iterator<Item = u32>, all: impl Iterator<Item = &'a [u32]>) -> Self {
        // In a fixed order, so that equal passages get exactly equal sums.
        let mut wanted: Vec<u32> = wanted.collect();
        wanted.sort_unstable();
        let mut may_be_wanted = [false; 4096];
        wanted.iter().for_each(|&term| may_be_wanted[term as usize % 4096] = true);
        let (mut passages, mut counts, mut holders) = (Vec::new(), Vec::new(), vec![0.0_f32; wanted.len()]);
        let (mut held, mut total_length) = (Vec::new(), 0);
        for terms in all {
            let likely = terms.iter().filter(|&&term| may_be_wanted[term as usize % 4096]);
            held.clear();
            held.extend(likely.filter_map(|term| wanted.binary_search(term).ok()));
            held.sort_unstable();
            for run in held.chunk_by(|a, b| a == b) {
                holders[run[0]] += 1.0;
                counts.push((run[0], run.len() as f32));
            }
            total_length += terms.len();
            passages.push((terms.len() as f32, counts.len()));
        }
        let total = passages.len() as f32;
        let rarities = holders.iter().map(|holders| (1.0 + (total - holders + 0.5) / (holders + 0.5)).ln()).collect();
        Self { passages, counts, rarities, mean_length: (total_length as f32 / total).max(1.0) }
    }

    /// Each passage's score, and the share of the wanted terms that it holds.
    pub fn each(&self) -> impl Iterator<Item = (f32, f32)> {
        let mut start = 0;
        self.passages.iter().map(move |&(length, end)| {
            let counts = &self.counts[std::mem::replace(&mut start, end)..end];
            let damping = K1 * (1.0 - B + B * length / self.mean_length);
            let score = counts.iter().map(|&(term, count)| self.rarities[term] * count / (count + damping)).sum();
            (score, counts.len() as f32 / self.rarities.len().max(1) as f32)
        })
    }

    /// No passage can score more.
    pub fn ceiling(&self) -> f32 {
        self.rarities.iter().sum()
    }
}
