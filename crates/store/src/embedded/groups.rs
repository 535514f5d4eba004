//! Groups tweets by a key, straight from the columns. tantivy's `composite` takes ten seconds for a million tweets.

use std::collections::HashMap;

use anyhow::Result;
use query::Keyword;
use tantivy::Searcher;
use tantivy::query::{EnableScoring, Query};

use crate::{Group, Highest, paths};

pub fn of(
    searcher: &Searcher,
    query: &dyn Query,
    field: Keyword,
    numbers: Highest,
) -> Result<HashMap<Box<str>, Group>> {
    let weight = query.weight(EnableScoring::disabled_from_searcher(searcher))?;
    let mut groups: HashMap<Box<str>, Group> = HashMap::new();
    for segment in searcher.segment_readers() {
        let columns = segment.fast_fields();
        let Some(keys) = columns.str(paths::keyword(field))? else { continue };
        let [first, second] = numbers.map(|number| number.map(|number| columns.i64(paths::number(number))).transpose());
        let numbers = [first?, second?];
        // Within a segment each key has a number, so its text is needed only once.
        let mut by_ordinal = vec![Group::default(); keys.num_terms()];
        weight.for_each_no_score(segment, &mut |documents| {
            for &document in documents.iter().filter(|&&document| !segment.is_deleted(document)) {
                let highest = numbers.each_ref().map(|column| Some(column.as_ref()?.first(document)? as u64));
                keys.term_ords(document).for_each(|key| by_ordinal[key as usize].absorb(Group { tweets: 1, highest }));
            }
        })?;
        let (ordinals, found): (Vec<u64>, Vec<Group>) =
            (0..).zip(by_ordinal).filter(|(_, group)| group.tweets > 0).unzip();
        let mut found = found.into_iter();
        keys.dictionary().sorted_ords_to_term_cb(&ordinals, |key| {
            groups.entry(String::from_utf8_lossy(key).into()).or_default().absorb(found.next().unwrap_or_default());
        })?;
    }
    Ok(groups)
}

impl Group {
    fn absorb(&mut self, other: Self) {
        self.tweets += other.tweets;
        self.highest = std::array::from_fn(|place| self.highest[place].max(other.highest[place]));
    }
}
