//! Live sources, HTTP pushes and files, turned into tweets on `tweets-ingest`.

mod files;
mod filter;
mod intake;
mod item;
pub mod live;
mod outlet;
mod platforms;
pub mod push;
mod table;

pub use files::FileOptions;
pub use filter::{Filter, FilterOptions};
pub use intake::{Counts, Intake};
pub use outlet::{Outlet, Urgency};
