//! Which column of a file has which meaning.

use clap::ValueEnum;

use super::names::{Meaning, normalised};

/// Sentiment140 has no header. Its rows are label, id, date, query, handle and text.
pub const SENTIMENT140: [&str; 6] = ["label", "id", "date", "query", "screen_name", "text"];

/// The user's word that a column, given by name or by number from 1, has a meaning.
#[derive(Clone, Debug)]
pub struct Override {
    pub meaning: Meaning,
    pub column: String,
}

impl std::str::FromStr for Override {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (meaning, column) = text.split_once('=').ok_or("give MEANING=COLUMN, such as text=body")?;
        let known = || {
            Meaning::value_variants()
                .iter()
                .filter_map(|meaning| Some(meaning.to_possible_value()?.get_name().to_owned()))
        };
        let meaning = Meaning::from_str(meaning.trim(), true)
            .map_err(|_| format!("{meaning:?} is not one of {}", known().collect::<Vec<_>>().join(", ")))?;
        Ok(Self { meaning, column: column.trim().into() })
    }
}

impl Override {
    pub fn place_in(&self, header: &[impl AsRef<str>]) -> Option<usize> {
        let named = header.iter().position(|name| name.as_ref().trim() == self.column);
        let wanted = normalised(&self.column);
        named
            .or_else(|| header.iter().position(|name| normalised(name.as_ref()) == wanted))
            .or_else(|| self.number().filter(|&at| at < header.len()))
    }

    pub fn number(&self) -> Option<usize> {
        self.column.parse::<usize>().ok()?.checked_sub(1)
    }
}

#[derive(Debug)]
pub struct Layout {
    /// For each meaning, the columns that may hold it, best first.
    pub(super) columns: Vec<Vec<usize>>,
    /// Our own export, whose text is not escaped and whose ids are all good.
    pub is_ours: bool,
    /// Of a JSON record, not of a table.
    pub is_flat: bool,
    /// twarc-csv writes line breaks as `\n`.
    pub has_spelled_breaks: bool,
    /// Its early versions also write the text as a JSON string.
    pub has_json_text: bool,
}

impl Layout {
    pub fn of(header: &[impl AsRef<str>], overrides: &[Override]) -> Self {
        let names: Vec<String> = header.iter().map(|name| normalised(name.as_ref())).collect();
        let place = |spelling: &str| names.iter().position(|name| name == spelling);
        let has = |spelling: &str| place(spelling).is_some();
        let columns = Meaning::value_variants()
            .iter()
            .map(|meaning| meaning.spellings().split_whitespace().filter_map(place).collect());

        let is_exported = |name: &str| tables::columns::ALL.iter().any(|column| column.name == name);
        let only_we_write =
            ["observedat", "authorhandle", "sentimentscore", "sentimentconfidence", "referencedid", "terms", "model"];
        let is_twarc = has("authorusername") && has("publicmetricslikecount");
        let mut layout = Self {
            columns: columns.collect(),
            is_ours: header.iter().all(|name| is_exported(name.as_ref())) && only_we_write.into_iter().any(has),
            is_flat: false,
            has_spelled_breaks: is_twarc,
            has_json_text: is_twarc && has("referencedtweets"),
        };

        // The same name means different things in different tools' files.
        let spelled_apart = header.iter().any(|name| {
            matches!(name.as_ref().trim().to_lowercase().as_str(), "user_name" | "user.name" | "user name")
        });
        let has_other_handle = layout.columns(Meaning::Author).len() > 1;
        if has("userscreenname") && has("username") && has("tweeturl") && !spelled_apart {
            layout.put_first(Meaning::Author, place("username"));
            layout.put_first(Meaning::AuthorName, place("userscreenname"));
        } else if spelled_apart && (has_other_handle || has("userdescription") || has("userfavourites")) {
            layout.columns[Meaning::Author as usize].retain(|&column| Some(column) != place("username"));
            layout.put_first(Meaning::AuthorName, place("username"));
        } else if has("airlinesentiment") {
            layout.put_first(Meaning::Author, place("name"));
            layout.columns[Meaning::AuthorName as usize].clear();
        }
        if has("fromusername") {
            layout.put_first(Meaning::CreatedAt, place("time"));
        }
        for given in overrides {
            if let Some(column) = given.place_in(header) {
                layout.columns.iter_mut().for_each(|columns| columns.retain(|&other| other != column));
                layout.columns[given.meaning as usize] = vec![column];
            }
        }
        layout
    }

    fn put_first(&mut self, meaning: Meaning, column: Option<usize>) {
        self.columns[meaning as usize].splice(..0, column);
    }

    pub fn columns(&self, meaning: Meaning) -> &[usize] {
        &self.columns[meaning as usize]
    }

    pub fn has_text(&self) -> bool {
        !self.columns(Meaning::Text).is_empty()
    }

    pub fn known_meanings(&self) -> usize {
        self.columns.iter().filter(|columns| !columns.is_empty()).count()
    }
}
