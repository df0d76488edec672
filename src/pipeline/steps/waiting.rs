//! How long to wait for pages. Once half are in, the rest get as long again.

use std::time::Duration;

const LEAST_GRACE: Duration = Duration::from_millis(400);
/// The grace when fewer than half of the pages have come.
const FEW_PAGES_GRACE: Duration = Duration::from_secs(2);
/// A page that has arrived and is being parsed is no slow site, so it gets this much longer.
const PARSING_GRACE: Duration = Duration::from_secs(3);

/// Times count from when the reading began.
pub struct Waiting {
    /// The places, among the hits, of the pages that have not come.
    pub ranks: Vec<usize>,
    total: usize,
    /// So many of the first were named in the question, and are always waited for.
    named: usize,
    cutoff: Option<Duration>,
}

impl Waiting {
    pub fn new(ranks: Vec<usize>, total: usize, named: usize, has_documents: bool) -> Self {
        Self { ranks, total, named, cutoff: has_documents.then_some(FEW_PAGES_GRACE) }
    }

    pub fn has_half(&self) -> bool {
        self.ranks.len() * 2 <= self.total
    }

    /// A page came or failed. The clock starts only once there is something to answer from.
    pub fn ended(&mut self, rank: usize, now: Duration, has_pages: bool) {
        self.ranks.retain(|&waiting| waiting != rank);
        if has_pages {
            let cutoff = now + now.max(if self.has_half() { LEAST_GRACE } else { FEW_PAGES_GRACE });
            self.cutoff = Some(self.cutoff.map_or(cutoff, |earlier| earlier.min(cutoff)));
        }
    }

    /// Whether the rest may be left, if the evidence is strong.
    pub fn may_end(&self, now: Duration, is_parsing: impl Fn(usize) -> bool) -> bool {
        let is_due =
            |cutoff: Duration, rank| now >= cutoff + if is_parsing(rank) { PARSING_GRACE } else { Duration::ZERO };
        self.cutoff.is_some_and(|cutoff| self.ranks.iter().all(|&rank| rank >= self.named && is_due(cutoff, rank)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    /// Of four pages, each arrival with its rank, its time and whether any page has been read by then.
    fn ends_at(named: usize, arrivals: &[(usize, u64, bool)], parsing: Option<usize>) -> Option<u64> {
        let mut waiting = Waiting::new(vec![0, 1, 2, 3], 4, named, false);
        arrivals.iter().for_each(|&(rank, at, has_pages)| waiting.ended(rank, ms(at), has_pages));
        (0..10_000).step_by(50).find(|&now| waiting.may_end(ms(now), |rank| Some(rank) == parsing))
    }

    #[test]
    fn the_slower_half_gets_as_long_again_and_at_least_a_moment() {
        assert_eq!(ends_at(0, &[(0, 50, true), (1, 100, true)], None), Some(500));
        assert_eq!(ends_at(0, &[(0, 900, true), (1, 1000, true)], None), Some(2000));
        assert_eq!(ends_at(0, &[(0, 100, true)], None), Some(2100));
    }

    #[test]
    fn failures_alone_start_no_clock_and_documents_do() {
        assert_eq!(ends_at(0, &[(0, 50, false), (1, 50, false), (2, 50, false)], None), None);
        assert!(Waiting::new(vec![0], 1, 0, true).may_end(FEW_PAGES_GRACE, |_| false));
    }

    #[test]
    fn a_named_page_is_waited_for_and_one_being_parsed_gets_longer() {
        let arrivals = [(1, 50, true), (2, 100, true)];
        assert_eq!(ends_at(1, &arrivals, None), None);
        assert_eq!(ends_at(0, &arrivals, Some(3)), Some(3500));
    }
}
