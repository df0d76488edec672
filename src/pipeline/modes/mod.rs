//! Each mode composes the steps in its own order.

pub mod quick;
pub mod repair;
pub mod research;
