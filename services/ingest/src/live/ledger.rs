//! What the live sources must remember: their cursors, the posts that we took, and what X has billed.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OptionalExtension, Transaction, params};
use shared_model::{Record, Time, Tweet};

const FORMAT: u32 = 1;
/// How long a deletion waits for a post that it may have overtaken.
const EARLY_DELETION_MILLIS: i64 = 6 * 3_600_000;

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "most events are posts, so boxing them would only add work")]
pub enum Event {
    Post {
        tweet: Tweet,
        /// False for an edit that the filters would leave out. It still passes if we took the post.
        is_wanted: bool,
        /// The name by which a deletion will refer to it, if that is not its id.
        alias: Option<String>,
    },
    /// By id or alias. Most name posts that we never took.
    Delete(String),
    /// By the author's id.
    AccountEnded(String),
}

pub struct Ledger {
    connection: Connection,
    /// Two collectors would take each other's cursors, and X allows one connection.
    _lock: std::fs::File,
}

impl Ledger {
    pub fn open(folder: &Path) -> Result<Self> {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}; choose another folder with --data-dir", folder.display()))?;
        let lock = std::fs::File::create(folder.join("sources.lock"))?;
        ensure!(
            lock.try_lock().is_ok(),
            "another process is collecting into {}; give it all the sources, or use another --data-dir",
            folder.display()
        );
        let connection = Connection::open(folder.join("sources.db"))?;
        let format: u32 = connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
        ensure!(format <= FORMAT, "sources.db has format {format}, from a newer release; this one reads {FORMAT}");
        connection.execute_batch(&format!(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA user_version = {FORMAT};
             CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
             CREATE TABLE IF NOT EXISTS posts (name TEXT PRIMARY KEY, id TEXT NOT NULL, author TEXT) WITHOUT ROWID;
             CREATE INDEX IF NOT EXISTS posts_by_author ON posts (author);
             CREATE TABLE IF NOT EXISTS early_deletions (name TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
             CREATE INDEX IF NOT EXISTS early_deletions_by_time ON early_deletions (at);"
        ))?;
        Ok(Self { connection, _lock: lock })
    }

    pub fn note(&self, name: &str) -> Result<Option<String>> {
        Ok(self.connection.query_row("SELECT value FROM notes WHERE name = ?", [name], |row| row.get(0)).optional()?)
    }

    pub fn save_note(&self, name: &str, value: &str) -> Result<()> {
        self.connection.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [name, value])?;
        Ok(())
    }

    /// Durably records the events, and gives the records that concern us. The same events give the same records again.
    pub fn enter(&mut self, events: &[Event]) -> Result<Vec<Record>> {
        let (transaction, now) = (self.connection.transaction()?, Time::now());
        let mut records = Vec::new();
        for event in events {
            match event {
                Event::Post { tweet, is_wanted, alias } => {
                    let name = alias.as_ref().unwrap_or(&tweet.id);
                    if !is_wanted && select(&transaction, "SELECT id FROM posts WHERE name = ?", name)?.is_empty() {
                        continue;
                    }
                    let author = tweet.author.as_ref().and_then(|author| author.id.as_ref());
                    transaction
                        .prepare_cached("INSERT OR IGNORE INTO posts VALUES (?, ?, ?)")?
                        .execute(params![name, tweet.id, author])?;
                    let was_overtaken =
                        !select(&transaction, "SELECT name FROM early_deletions WHERE name = ?", name)?.is_empty();
                    records.push(if was_overtaken {
                        Record::deletion(&tweet.id, now)
                    } else {
                        Record::Tweet(tweet.clone())
                    });
                }
                Event::Delete(name) => match select(&transaction, "SELECT id FROM posts WHERE name = ?", name)?.pop() {
                    Some(id) => records.push(Record::deletion(id, now)),
                    None => drop(
                        transaction
                            .prepare_cached("INSERT OR IGNORE INTO early_deletions VALUES (?, ?)")?
                            .execute(params![name, now.millis()])?,
                    ),
                },
                Event::AccountEnded(author) => {
                    let ids = select(&transaction, "SELECT id FROM posts WHERE author = ?", author)?;
                    records.extend(ids.into_iter().map(|id| Record::deletion(id, now)));
                }
            }
        }
        transaction.execute("DELETE FROM early_deletions WHERE at < ?", [now.millis() - EARLY_DELETION_MILLIS])?;
        transaction.commit()?;
        Ok(records)
    }
}

fn select(transaction: &Transaction, sql: &str, key: &str) -> Result<Vec<String>> {
    Ok(transaction.prepare_cached(sql)?.query_map([key], |row| row.get(0))?.collect::<Result<_, _>>()?)
}
