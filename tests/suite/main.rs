//! End-to-end, contract and fault tests. They run the binaries that `cargo test --workspace` has built.
//!
//! Those that need `tests/cluster start` are marked ignored. Run them with `cargo test --workspace -- --ignored`.

mod access;
mod api;
mod bus_contract;
mod commands;
mod faults;
mod files;
mod lake;
mod services;
mod sources;
mod store_contract;
mod support;
mod tables;
