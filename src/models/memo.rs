//! Remembers what the models said, so that ranking again as pages arrive repeats none of their work.

use std::{io, path::Path, sync::Arc};

use moka::sync::Cache;

const BYTES: u64 = 24 << 20;
/// Holds every text of a run of the fitting tool.
const FITTING_BYTES: u64 = 4 << 30;

/// Vectors and scores, by a hash of the model's name and its input.
pub struct Memo(Cache<u64, Arc<[f32]>>);

impl Default for Memo {
    fn default() -> Self {
        Self::holding(BYTES)
    }
}

impl Memo {
    fn holding(bytes: u64) -> Self {
        let weigh = |_: &u64, output: &Arc<[f32]>| 4 * output.len() as u32 + 128;
        let policy = moka::policy::EvictionPolicy::lru();
        Self(Cache::builder().max_capacity(bytes).weigher(weigh).eviction_policy(policy).build())
    }

    pub(super) fn get(&self, key: u64) -> Option<Arc<[f32]>> {
        self.0.get(&key)
    }

    pub(super) fn insert(&self, key: u64, output: Arc<[f32]>) {
        self.0.insert(key, output);
    }

    /// For fitting. It starts empty if the file is missing or damaged.
    pub fn load(path: &Path) -> Self {
        let (memo, bytes) = (Self::holding(FITTING_BYTES), std::fs::read(path).unwrap_or_default());
        for (key, output) in postcard::from_bytes::<Vec<(u64, Vec<f32>)>>(&bytes).unwrap_or_default() {
            memo.insert(key, output.into());
        }
        memo
    }

    pub fn save(&self, path: &Path) -> io::Result<()> {
        let entries: Vec<(u64, Vec<f32>)> = self.0.iter().map(|(key, output)| (*key, output.to_vec())).collect();
        std::fs::write(path, postcard::to_stdvec(&entries).map_err(io::Error::other)?)
    }
}
