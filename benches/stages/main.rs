//! Times the hot stages, each at its usual size and at ten times that. Run `ibid models fetch` first.
//! The modules are included by path, which keeps the crate's own surface private.
#![allow(dead_code, unused_imports)]

#[path = "../../src/chunk.rs"]
mod chunk;
#[path = "../../src/config/mod.rs"]
mod config;
#[path = "../../src/domain/mod.rs"]
mod domain;
#[path = "../../src/export/mod.rs"]
mod export;
#[path = "../../src/extract/mod.rs"]
mod extract;
#[path = "../../src/fitted/mod.rs"]
mod fitted;
#[path = "../../src/metrics.rs"]
mod metrics;
#[path = "../../src/models/mod.rs"]
mod models;
#[path = "../../src/net/mod.rs"]
mod net;
#[path = "../../src/rank/mod.rs"]
mod rank;
#[path = "../../src/store/mod.rs"]
mod store;
#[path = "../../src/text/mod.rs"]
mod text;
#[path = "../../src/verify/mod.rs"]
mod verify;
#[path = "../../src/write/mod.rs"]
mod write;

mod history;
mod reading;
mod samples;

#[global_allocator]
static ALLOCATOR: divan::AllocProfiler<mimalloc::MiMalloc> = divan::AllocProfiler::new(mimalloc::MiMalloc);

fn main() {
    divan::main();
}
