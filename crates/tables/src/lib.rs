//! Tweets as rows: the one list of columns, exports, and the Parquet lake.

pub mod columns;
mod delimited;
mod export;
pub mod lake;
mod parquet_file;
mod xlsx;

pub use delimited::unguard;
pub use export::{Export, Format};
pub use parquet_file::read as read_parquet;
