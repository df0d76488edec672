//! Paces one provider's requests, and rests it after a refusal.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::provider::Refusal;

const SECOND: Duration = Duration::from_secs(1);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_REST: Duration = Duration::from_secs(24 * 3600);
/// How long a provider that said "too fast" is kept to one request a second.
const SLOWED_FOR: Duration = Duration::from_secs(300);

pub struct Health {
    pace: Duration,
    state: Mutex<State>,
}

struct State {
    next_turn: Instant,
    slowed_until: Instant,
    rest: Option<(Refusal, Instant)>,
}

impl Health {
    pub fn paced(pace: Duration) -> Self {
        Self { pace, state: Mutex::new(State { next_turn: Instant::now(), slowed_until: Instant::now(), rest: None }) }
    }

    pub async fn wait_turn(&self, deadline: Instant) -> Result<(), Refusal> {
        let now = Instant::now();
        let turn = {
            let mut state = self.state.lock();
            let turn = state.next_turn.max(now);
            if turn >= deadline {
                return Err(Refusal::Busy);
            }
            let pace = if now < state.slowed_until { self.pace.max(SECOND) } else { self.pace };
            // A little slack, because two requests can arrive closer together than they left.
            state.next_turn = turn + pace.mul_f32(1.1);
            turn
        };
        if turn > now {
            tokio::time::sleep_until(turn).await;
        }
        Ok(())
    }

    pub fn hold_for(&self, pause: Duration) {
        let mut state = self.state.lock();
        state.next_turn = state.next_turn.max(Instant::now() + pause.min(LONGEST_REST));
    }

    /// None unless one more try is likely to help.
    pub fn pause_before_retry(&self, refusal: &Refusal) -> Option<Duration> {
        match refusal {
            Refusal::Down(_) => Some(Duration::from_millis(fastrand::u64(50..200))),
            Refusal::RateLimit(wait) if wait.is_none_or(|wait| wait <= LONGEST_RETRY_PAUSE) => {
                self.state.lock().slowed_until = Instant::now() + SLOWED_FOR;
                self.hold_for(wait.unwrap_or(SECOND).mul_f32(1.1));
                Some(Duration::ZERO)
            }
            _ => None,
        }
    }

    pub fn record(&self, refusal: Option<&Refusal>) {
        let rest = match refusal {
            None | Some(Refusal::Busy | Refusal::Query(_)) => Duration::ZERO,
            Some(Refusal::Down(_) | Refusal::Slow | Refusal::Unusable(_)) => 30 * SECOND,
            Some(Refusal::RateLimit(wait)) => wait.unwrap_or(30 * SECOND),
            Some(Refusal::Key) => 600 * SECOND,
            Some(Refusal::Quota(wait)) => wait.unwrap_or(3600 * SECOND),
        };
        self.state.lock().rest = refusal.map(|refusal| (refusal.clone(), Instant::now() + rest.min(LONGEST_REST)));
    }

    pub fn resting(&self) -> Option<Refusal> {
        self.state.lock().rest.clone().filter(|(_, until)| Instant::now() < *until).map(|(refusal, _)| refusal)
    }
}
