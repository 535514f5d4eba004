//! Topics as SQLite tables: a small queue that the processes on one machine share.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

use crate::{Batch, Batching, Bus, Delivery, Group, Message, Progress, Subscription, Topic};

const FORMAT: u32 = 1;
/// Committed records stay at least this long, since the live feed reads them without being in a group.
const TRIM_DELAY: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Sqlite(Arc<Shared>);

struct Shared {
    path: PathBuf,
    writer: Mutex<Connection>,
    /// Apart from the writer, so that asking about progress never waits for the disk.
    reader: Mutex<Connection>,
    /// Counts this process's publications to each topic. Those of other processes are found by looking again.
    published: [(Mutex<u64>, Condvar); Topic::ALL.len()],
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self> {
        let mut writer = connect(path)?;
        create_tables(&mut writer).with_context(|| format!("cannot open {}", path.display()))?;
        let (writer, reader) = (Mutex::new(writer), Mutex::new(connect(path)?));
        Ok(Self(Arc::new(Shared { path: path.into(), writer, reader, published: Default::default() })))
    }

    /// From now on the topic keeps records until this group has committed them too.
    pub fn add_group(&self, group: Group) -> Result<()> {
        let end = end(&self.reader(), group.topic())?;
        let start = end - self.size(group.topic())? as i64;
        self.writer().execute(
            "INSERT OR IGNORE INTO groups VALUES (?, ?, ?)",
            params![group.name(), group.topic().name(), start],
        )?;
        Ok(())
    }

    pub fn remove_group(&self, group: Group) -> Result<()> {
        self.writer().execute("DELETE FROM groups WHERE name = ?", [group.name()])?;
        Ok(())
    }

    fn writer(&self) -> MutexGuard<'_, Connection> {
        self.0.writer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn reader(&self) -> MutexGuard<'_, Connection> {
        self.0.reader.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn cursor(&self, topic: Topic, group: Option<Group>, next: i64) -> Result<Cursor> {
        let connection = connect(&self.0.path)?;
        Ok(Cursor { bus: self.clone(), connection, topic, group, next, trim: (Instant::now(), 0), trimmed: 0 })
    }

    fn discard_before(&self, topic: Topic, offset: i64) -> Result<()> {
        let sql = format!(r#"DELETE FROM "{}" WHERE offset < {offset}"#, topic.name());
        Ok(self.writer().execute_batch(&sql)?)
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    connection.busy_timeout(Duration::from_secs(30))?;
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 33554432")?;
    Ok(connection)
}

fn create_tables(connection: &mut Connection) -> Result<()> {
    let format: u32 = connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    anyhow::ensure!(format <= FORMAT, "it has format {format}, from a newer release; this one reads {FORMAT}");
    if format == FORMAT {
        return Ok(());
    }
    connection.execute_batch("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for topic in Topic::ALL.map(Topic::name) {
        // AUTOINCREMENT keeps offsets rising after the table has been emptied.
        let columns = "offset INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL, payload BLOB NOT NULL";
        transaction.execute_batch(&format!(r#"CREATE TABLE IF NOT EXISTS "{topic}" ({columns})"#))?;
    }
    transaction
        .execute_batch("CREATE TABLE IF NOT EXISTS groups (name TEXT PRIMARY KEY, topic TEXT, committed INTEGER)")?;
    for group in [Group::Processor, Group::Collector] {
        transaction.execute("INSERT OR IGNORE INTO groups VALUES (?, ?, 1)", [group.name(), group.topic().name()])?;
    }
    transaction.execute_batch(&format!("PRAGMA user_version = {FORMAT}"))?;
    Ok(transaction.commit()?)
}

fn end(connection: &Connection, topic: Topic) -> Result<i64> {
    let mut last = connection.prepare_cached("SELECT seq FROM sqlite_sequence WHERE name = ?")?;
    Ok(last.query_row([topic.name()], |row| row.get(0)).optional()?.unwrap_or(0) + 1)
}

fn committed(connection: &Connection, group: Group) -> Result<Option<i64>> {
    let mut committed = connection.prepare_cached("SELECT committed FROM groups WHERE name = ?")?;
    Ok(committed.query_row([group.name()], |row| row.get(0)).optional()?)
}

impl Bus for Sqlite {
    fn publish(&self, topic: Topic, messages: &[Message]) -> Result<()> {
        if messages.is_empty() {
            return Ok(());
        }
        let mut writer = self.writer();
        let transaction = writer.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut insert =
            transaction.prepare_cached(&format!(r#"INSERT INTO "{}" (key, payload) VALUES (?, ?)"#, topic.name()))?;
        for message in messages {
            insert.execute([&message.key, &message.payload])?;
        }
        drop(insert);
        transaction.commit()?;
        let (count, arrival) = &self.0.published[topic as usize];
        *count.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        arrival.notify_all();
        Ok(())
    }

    fn subscribe(&self, group: Group) -> Result<Box<dyn Subscription>> {
        self.add_group(group)?;
        let next = committed(&self.reader(), group)?.context("the group was removed")?;
        Ok(Box::new(self.cursor(group.topic(), Some(group), next)?))
    }

    fn tail(&self, topic: Topic) -> Result<Box<dyn Subscription>> {
        let next = end(&self.reader(), topic)?;
        Ok(Box::new(self.cursor(topic, None, next)?))
    }

    fn progress(&self, group: Group) -> Result<Vec<Progress>> {
        let reader = self.reader();
        let Some(committed) = committed(&reader, group)? else { return Ok(Vec::new()) };
        Ok(vec![Progress { committed, end: end(&reader, group.topic())? }])
    }

    fn size(&self, topic: Topic) -> Result<u64> {
        Ok(self.reader().query_row(&format!(r#"SELECT count(*) FROM "{}""#, topic.name()), [], |row| row.get(0))?)
    }

    fn scan(&self, topic: Topic, visit: &mut dyn FnMut(&[Delivery]) -> Result<()>) -> Result<()> {
        let end = end(&self.reader(), topic)?;
        let mut cursor = self.cursor(topic, None, 0)?;
        loop {
            let mut batch = Batch::new(Batching::eager(1000));
            cursor.read(&mut batch)?;
            batch.deliveries.retain(|delivery| delivery.offset < end);
            if batch.deliveries.is_empty() {
                return Ok(());
            }
            visit(&batch.deliveries)?;
        }
    }

    fn discard_through(&self, topic: Topic, last: &Delivery) -> Result<()> {
        self.discard_before(topic, last.offset + 1)
    }
}

struct Cursor {
    bus: Sqlite,
    connection: Connection,
    topic: Topic,
    group: Option<Group>,
    next: i64,
    /// When we last looked, and the offset that every group had reached then.
    trim: (Instant, i64),
    trimmed: i64,
}

impl Cursor {
    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        let sql =
            format!(r#"SELECT offset, key, payload FROM "{}" WHERE offset >= ? ORDER BY offset"#, self.topic.name());
        let mut select = self.connection.prepare_cached(&sql)?;
        let mut rows = select.query([self.next])?;
        let before = self.next;
        while let (false, Some(row)) = (batch.is_full(), rows.next()?) {
            let offset: i64 = row.get(0)?;
            batch.lost += (offset - self.next) as u64;
            batch.push(Delivery { partition: 0, offset, message: Message { key: row.get(1)?, payload: row.get(2)? } });
            self.next = offset + 1;
        }
        Ok(self.next > before)
    }

    fn trim(&mut self) -> Result<()> {
        if self.trim.1 > self.trimmed {
            self.bus.discard_before(self.topic, self.trim.1)?;
            self.trimmed = self.trim.1;
        }
        let mut slowest = self.connection.prepare_cached("SELECT min(committed) FROM groups WHERE topic = ?")?;
        self.trim = (Instant::now(), slowest.query_row([self.topic.name()], |row| row.get(0))?);
        Ok(())
    }
}

impl Subscription for Cursor {
    fn poll(&mut self, batch: &mut Batch, wait: Duration) -> Result<()> {
        if self.group.is_some() && self.trim.0.elapsed() >= TRIM_DELAY {
            self.trim()?;
        }
        let shared = self.bus.0.clone();
        let (count, arrival) = &shared.published[self.topic as usize];
        let seen = *count.lock().unwrap_or_else(PoisonError::into_inner);
        if !self.read(batch)? {
            let count = count.lock().unwrap_or_else(PoisonError::into_inner);
            let (count, _) =
                arrival.wait_timeout_while(count, wait, |count| *count == seen).unwrap_or_else(PoisonError::into_inner);
            let has_news = *count != seen;
            drop(count);
            if has_news {
                self.read(batch)?;
            }
        }
        Ok(())
    }

    fn commit(&mut self, batch: &Batch) -> Result<()> {
        if let (Some(group), Some(last)) = (self.group, batch.deliveries.last()) {
            self.bus
                .writer()
                .execute("UPDATE groups SET committed = ? WHERE name = ?", params![last.offset + 1, group.name()])?;
        }
        Ok(())
    }

    fn rewind(&mut self, batch: &Batch) -> Result<()> {
        self.next = batch.deliveries.first().map_or(self.next, |first| first.offset);
        Ok(())
    }
}

impl Drop for Cursor {
    fn drop(&mut self) {
        if self.group.is_some() {
            // The first call finds the offset and the second trims to it. What a failure leaves, the next run trims.
            let _ = self.trim().and_then(|()| self.trim());
        }
    }
}
