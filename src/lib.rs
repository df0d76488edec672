//! ibid is a program. Its interfaces are its command line and its HTTP API, and this library has no other use.
#![recursion_limit = "256"]

mod domain;
mod ui;

#[cfg(feature = "ssr")]
mod app;
#[cfg(feature = "ssr")]
mod calculate;
#[cfg(feature = "ssr")]
mod chunk;
#[cfg(feature = "ssr")]
mod cli;
#[cfg(feature = "ssr")]
mod config;
#[cfg(feature = "ssr")]
mod cpu;
#[cfg(feature = "ssr")]
mod export;
#[cfg(feature = "ssr")]
mod extract;
#[cfg(feature = "ssr")]
mod fetch;
#[cfg(feature = "ssr")]
mod fitted;
#[cfg(feature = "ssr")]
mod intent;
#[cfg(feature = "ssr")]
mod metrics;
#[cfg(feature = "ssr")]
mod models;
#[cfg(feature = "ssr")]
mod net;
#[cfg(feature = "ssr")]
mod pipeline;
#[cfg(feature = "ssr")]
mod rank;
#[cfg(feature = "ssr")]
mod search;
#[cfg(feature = "ssr")]
mod server;
#[cfg(feature = "ssr")]
mod store;
#[cfg(feature = "ssr")]
mod text;
#[cfg(feature = "ssr")]
mod verify;
#[cfg(feature = "ssr")]
mod write;

#[cfg(feature = "ssr")]
pub use cli::main;
