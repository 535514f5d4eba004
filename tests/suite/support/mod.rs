pub mod client;
pub mod cluster;
pub mod posts;
pub mod process;

use std::fmt::Debug;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;

pub static TOKIO: LazyLock<Runtime> = LazyLock::new(|| {
    runtime::install_tls();
    Runtime::new().unwrap()
});

/// Generous, since the tests share two cores with several servers.
pub const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn wait_for<T: PartialEq + Debug>(expected: T, look: impl FnMut() -> T) {
    wait_longer_for(PATIENCE, expected, look);
}

#[track_caller]
pub fn wait_longer_for<T: PartialEq + Debug>(patience: Duration, expected: T, mut look: impl FnMut() -> T) {
    let deadline = Instant::now() + patience;
    loop {
        let found = look();
        if found == expected || Instant::now() > deadline {
            return assert_eq!(found, expected);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// Serves on a free port of this machine until the tests end.
pub fn serve(routes: axum::Router) -> String {
    let listener = TOKIO.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    TOKIO.spawn(async { axum::serve(listener, routes).await });
    address
}
