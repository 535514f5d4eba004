//! Stopping, and waiting in ways that a stop cuts short.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use tokio_util::sync::CancellationToken;

/// An error that trying again cannot cure, such as a wrong setting.
#[derive(Debug)]
pub struct Permanent(pub String);

impl std::fmt::Display for Permanent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Permanent {}

/// Asks work to finish the batch in hand and end.
#[derive(Clone, Debug, Default)]
pub struct Stop(CancellationToken);

impl Stop {
    /// The first signal sets the stop. A second one ends the process at once.
    pub(crate) fn on_signals() -> Result<Self> {
        let stop = Self::default();
        let signalled = stop.clone();
        #[cfg(unix)]
        let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
        #[cfg(windows)]
        let mut terminate = tokio::signal::windows::ctrl_close()?;
        tokio::spawn(async move {
            loop {
                tokio::select! { _ = tokio::signal::ctrl_c() => {}, _ = terminate.recv() => {} }
                if signalled.is_set() {
                    std::process::exit(130);
                }
                signalled.set();
            }
        });
        Ok(stop)
    }

    /// A stop that follows this one, and can also be set by itself.
    pub fn child(&self) -> Self {
        Self(self.0.child_token())
    }

    pub fn set(&self) {
        self.0.cancel();
    }

    pub fn is_set(&self) -> bool {
        self.0.is_cancelled()
    }

    pub async fn wait(&self) {
        self.0.cancelled().await;
    }

    /// The future's result, or `None` if the stop comes first.
    pub async fn or<T>(&self, future: impl Future<Output = T>) -> Option<T> {
        self.0.run_until_cancelled(future).await
    }

    /// Blocks this thread.
    pub fn sleep(&self, duration: Duration) {
        let end = Instant::now() + duration;
        while !self.is_set() && Instant::now() < end {
            std::thread::sleep(end.saturating_duration_since(Instant::now()).min(Duration::from_millis(50)));
        }
    }

    /// Tries until the attempt succeeds, its error is [`Permanent`], or the stop is set.
    pub fn retry<T>(&self, what: &str, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let mut backoff = Backoff::default();
        loop {
            match attempt() {
                Ok(value) => return Ok(value),
                Err(error) if error.is::<Permanent>() => return Err(error),
                Err(error) if self.is_set() => return Err(error.context(format!("stopped while waiting for {what}"))),
                Err(error) => tracing::warn!("waiting for {what}: {error:#}"),
            }
            self.sleep(backoff.next_delay());
        }
    }

    /// Runs blocking work on its own thread, inside the runtime. If it fails or panics, the stop is set.
    pub fn spawn<T: Send + 'static>(&self, name: &str, work: impl FnOnce() -> Result<T> + Send + 'static) -> Worker<T> {
        let (stop, tokio) = (self.clone(), tokio::runtime::Handle::current());
        let thread = std::thread::Builder::new().name(name.into()).spawn(move || {
            let _inside = tokio.enter();
            let stop_unless_well = stop.0.drop_guard();
            let value = work()?;
            stop_unless_well.disarm();
            Ok(value)
        });
        Worker(thread.expect("the system can start a thread"))
    }
}

#[must_use = "its error is lost unless it is joined"]
pub struct Worker<T = ()>(JoinHandle<Result<T>>);

impl<T> Worker<T> {
    pub fn join(self) -> Result<T> {
        self.0.join().unwrap_or_else(|_| Err(anyhow!("a worker panicked")))
    }
}

impl Worker {
    /// Waits for all, and gives the first error.
    pub fn join_all(workers: impl IntoIterator<Item = Self>) -> Result<()> {
        workers.into_iter().map(Self::join).collect::<Vec<_>>().into_iter().collect()
    }
}

/// Delays that double up to a ceiling.
#[derive(Clone, Debug)]
pub struct Backoff {
    next: Duration,
    ceiling: Duration,
}

impl Backoff {
    pub fn new(first: Duration, ceiling: Duration) -> Self {
        Self { next: first, ceiling }
    }

    pub fn next_delay(&mut self) -> Duration {
        let delay = self.next;
        self.next = (delay * 2).min(self.ceiling);
        delay
    }
}

impl Default for Backoff {
    fn default() -> Self {
        Self::new(Duration::from_millis(200), Duration::from_secs(5))
    }
}
