//! How far the groups are behind.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use runtime::{Stop, metrics};

use crate::{Bus, Group, Progress, Topic};

/// The records that a group has yet to commit, or `None` if there is no such group.
pub fn lag(bus: &dyn Bus, group: Group) -> Result<Option<u64>> {
    let partitions = bus.progress(group)?;
    Ok(partitions.iter().map(|partition| (partition.end - partition.committed).max(0) as u64).reduce(|a, b| a + b))
}

/// Waits until a group has committed all that is on its topic now. `show` gets the number of records left.
pub fn wait_until_caught_up(bus: &dyn Bus, group: Group, stop: &Stop, mut show: impl FnMut(u64)) -> Result<()> {
    let progress = || stop.retry("the topics", || bus.progress(group));
    let goal = progress()?;
    loop {
        let behind = |(goal, now): (&Progress, Progress)| (goal.end - now.committed).max(0) as u64;
        let left: u64 = goal.iter().zip(progress()?).map(behind).sum();
        if left == 0 {
            return Ok(());
        }
        ensure!(
            !stop.is_set(),
            "stopped with {left} records still queued; they are safe, and the next run stores them"
        );
        show(left);
        stop.sleep(Duration::from_millis(20));
    }
}

/// Keeps the lag and dead-letter gauges current until the stop is set.
pub fn report_lag(bus: Arc<dyn Bus>, stop: Stop) {
    std::thread::spawn(move || {
        while !stop.is_set() {
            for group in Group::ALL {
                if let Ok(Some(lag)) = lag(bus.as_ref(), group) {
                    metrics::LAG.with_label_values(&[group.name()]).set(lag as i64);
                }
            }
            if let Ok(count) = bus.size(Topic::DeadLetter) {
                metrics::DEAD_LETTERS.with_label_values(metrics::NO_LABELS).set(count as i64);
            }
            std::thread::sleep(Duration::from_secs(5));
        }
    });
}
