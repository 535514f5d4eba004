//! X's personal archive, as a zip or a folder. Only the files named here are opened, so direct messages never are.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use shared_model::{Author, Kind, Tweet};
use zip::ZipArchive;

use super::{FileOptions, Out, json::each_element, text};
use crate::item::Item;
use crate::platforms::json::{self, Json};
use crate::platforms::{x, x_v1};

/// A long post and its cut copy agree for at least this long, unless the cut copy is shorter.
const OPENING_CHARS: usize = 40;

pub struct Bundle {
    store: Store,
    /// The files beside the posts, without their folder.
    names: Vec<String>,
    /// The one part that the user named, if not all are wanted.
    only: Option<String>,
}

enum Store {
    Folder(PathBuf),
    /// With the folder inside it.
    Zip(ZipArchive<File>, String),
}

/// Whether the file is `STEM.js`, or a later part such as `STEM-part1.js`.
fn is_part(name: &str, stem: &str) -> bool {
    let rest = name.strip_prefix(stem).and_then(|rest| rest.strip_suffix(".js"));
    rest.is_some_and(|rest| {
        rest.is_empty() || rest.strip_prefix("-part").is_some_and(|number| number.parse::<u32>().is_ok())
    })
}

fn is_posts(name: &str) -> bool {
    is_part(name, "tweets") || is_part(name, "tweet")
}

impl Bundle {
    pub fn folder(root: &Path) -> Option<Self> {
        [root.join("data"), root.into()].into_iter().find_map(|folder| {
            let names: Vec<_> = std::fs::read_dir(&folder)
                .ok()?
                .flatten()
                .filter_map(|entry| entry.file_name().into_string().ok())
                .collect();
            names.iter().any(|name| is_posts(name)).then_some(Self { store: Store::Folder(folder), names, only: None })
        })
    }

    /// One file of posts, whose author and long texts are in the files beside it.
    pub fn part_of_folder(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str().filter(|name| is_posts(name))?;
        Some(Self { only: Some(name.into()), ..Self::folder(std::path::absolute(path).ok()?.parent()?)? })
    }

    /// Gives the zip back if it is no archive.
    pub fn zip(zip: ZipArchive<File>) -> Result<Self, ZipArchive<File>> {
        let paths: Vec<String> = zip.file_names().flatten().map(String::from).collect();
        let split = |path: &'_ String| path.rfind('/').map_or(0, |slash| slash + 1);
        let Some(posts) = paths.iter().find(|path| is_posts(&path[split(path)..])) else { return Err(zip) };
        let folder = &posts[..split(posts)];
        let names = paths.iter().filter_map(|path| path.strip_prefix(folder)).map(String::from).collect();
        Ok(Self { store: Store::Zip(zip, folder.into()), names, only: None })
    }

    pub fn read(&mut self, options: &FileOptions, out: &mut Out) -> Result<()> {
        let author = self.author(options)?;
        let notes = self.notes(options)?;
        let only = self.only.clone();
        self.each_value(
            options,
            |name| is_posts(name) && only.as_deref().is_none_or(|only| only == name),
            |name, line, value| {
                let item = value.map_or_else(Item::Rejected, |value| {
                    let mut post = x_v1::post(value.at("tweet").or(value));
                    post.tweet.author = Some(author.clone());
                    complete(&mut post.tweet, &notes);
                    post.into_item(None)
                });
                let name = if only.is_some() { out.name.into() } else { format!("{}/{name}", out.name) };
                Out { name: &name, sink: out.sink }.item(line, item)
            },
        )
    }

    fn author(&mut self, options: &FileOptions) -> Result<Author> {
        let mut author = Author::default();
        self.each_value(
            options,
            |name| name == "account.js" || name == "manifest.js",
            |_, _, value| {
                let account = value.map_or(Json::NULL, |value| value.first(&["account", "userInfo"]));
                if let Some(id) = account.at("accountId").digits() {
                    let (handle, name) = (
                        account.first(&["username", "userName"]).string(),
                        account.first(&["accountDisplayName", "displayName"]).string(),
                    );
                    author = Author { id: Some(id), handle, name, ..Author::default() };
                }
                Ok(())
            },
        )?;
        Ok(author)
    }

    /// The whole texts of long posts, by the second in which they were written. Their ids are not the posts' ids.
    fn notes(&mut self, options: &FileOptions) -> Result<HashMap<i64, Vec<String>>> {
        let mut notes: HashMap<_, Vec<_>> = HashMap::new();
        self.each_value(
            options,
            |name| is_part(name, "note-tweet"),
            |_, _, value| {
                let note = value.map_or(Json::NULL, |value| value.at("noteTweet"));
                if let Some((time, text)) = note.at("createdAt").time().zip(note.at("core.text").string()) {
                    notes.entry(time.millis() / 1000).or_default().push(text);
                }
                Ok(())
            },
        )?;
        Ok(notes)
    }

    fn each_value(
        &mut self,
        options: &FileOptions,
        wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(&str, u64, Result<Json, String>) -> Result<()>,
    ) -> Result<()> {
        self.names.sort();
        for name in self.names.iter().filter(|name| wanted(name)) {
            let file: Box<dyn Read> = match &mut self.store {
                Store::Folder(folder) => Box::new(File::open(folder.join(name))?),
                Store::Zip(zip, folder) => Box::new(zip.by_name(&format!("{folder}{name}"))?),
            };
            each_element(&mut text::decoded(file, options), |line, text| {
                let mut visited = Ok(());
                let parsed = text
                    .map_err(String::from)
                    .and_then(|text| json::parse(text, |value| visited = visit(name, line, Ok(value))));
                parsed.map_or_else(|reason| visit(name, line, Err(reason)), |()| visited)
            })?;
        }
        Ok(())
    }
}

/// Puts back the whole text of a long post, and finds a quote, which shows only as a link.
fn complete(tweet: &mut Tweet, notes: &HashMap<i64, Vec<String>>) {
    let quoted = tweet.urls.last().and_then(|url| x::id_in_link(url)).filter(|&id| id != tweet.id).map(String::from);
    if tweet.kind == Kind::Original {
        x::refer(tweet, x::reference(quoted, None), Default::default());
    }
    let Some(second) = tweet.created_at.map(|time| time.millis() / 1000) else { return };
    let cut = x::unescape(tweet.text.clone());
    let mut opening = cut.as_str();
    while let Some((_, rest)) = opening.strip_prefix('@').and_then(|rest| rest.split_once(' ')) {
        opening = rest;
    }
    let agreed = |note: &str| {
        let against = |start: &str| note.chars().zip(start.chars()).take_while(|(a, b)| a == b).count();
        (against(opening), against(&cut))
    };
    let near = [second, second - 1, second + 1].into_iter().filter_map(|second| notes.get(&second)).flatten();
    let best = near.max_by_key(|note| agreed(note).0.max(agreed(note).1));
    let enough = OPENING_CHARS.min(opening.chars().take_while(|&c| c != '…').count()).max(1);
    if let Some(note) =
        best.filter(|note| agreed(note).0.max(agreed(note).1) >= enough && note.len() >= opening.len() / 2)
    {
        let mentions = if agreed(note).0 >= agreed(note).1 { &cut[..cut.len() - opening.len()] } else { "" };
        // The text is unescaped once more on its way out.
        tweet.text = format!("{mentions}{note}").replace('&', "&amp;");
        tweet.hashtags.clear();
        tweet.mentions.clear();
    } else {
        tweet.truncated |= cut.chars().count() >= 270 && (x::ends_in_cut(&cut) || cut.ends_with('…'));
    }
}
