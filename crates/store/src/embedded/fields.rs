//! Records and queries in tantivy's terms.

use std::ops::Bound;

use query::{Keyword, Number, Query};
use shared_model::{Record, words};
use tantivy::query::{self as tq, Occur};
use tantivy::schema::{FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions};
use tantivy::{TantivyDocument, Term};

use crate::paths;

pub const VERSION: &str = "version";

pub struct Fields {
    pub schema: Schema,
    /// The tweet as JSON, or a tombstone's id.
    pub source: Field,
    pub deleted: Field,
    version: Field,
    stored_at: Field,
    words: Field,
    keywords: [Field; Keyword::ALL.len()],
    numbers: [Field; Number::ALL.len()],
}

impl Fields {
    pub fn new() -> Self {
        let mut schema = Schema::builder();
        let indexing = |tokenizer| TextFieldIndexing::default().set_tokenizer(tokenizer).set_fieldnorms(false);
        let words = indexing("whitespace").set_index_option(IndexRecordOption::WithFreqsAndPositions);
        let keyword = |field| {
            let matched = TextOptions::default().set_indexing_options(indexing("raw"));
            match field {
                Keyword::Id | Keyword::Platform | Keyword::Kind | Keyword::Country | Keyword::RepostOf => matched,
                Keyword::Author | Keyword::Hashtag | Keyword::Entity | Keyword::Original => FAST.into(),
                _ => matched | FAST,
            }
        };
        Self {
            source: schema.add_bytes_field("source", STORED),
            deleted: schema.add_text_field(paths::DELETED, STRING),
            version: schema.add_u64_field(VERSION, FAST),
            stored_at: schema.add_i64_field(paths::STORED_AT, FAST),
            words: schema.add_text_field(paths::WORDS, TextOptions::default().set_indexing_options(words)),
            keywords: Keyword::ALL.map(|field| schema.add_text_field(paths::keyword(field), keyword(field))),
            numbers: Number::ALL.map(|field| schema.add_i64_field(paths::number(field), FAST)),
            schema: schema.build(),
        }
    }

    pub fn id(&self, id: &str) -> Term {
        Term::from_field_text(self.keywords[Keyword::Id as usize], id)
    }

    pub fn document(&self, record: &Record, now_millis: i64) -> serde_json::Result<TantivyDocument> {
        let mut document = TantivyDocument::new();
        document.add_u64(self.version, record.version());
        let Some(tweet) = record.tweet() else {
            document.add_text(self.keywords[Keyword::Id as usize], record.id());
            document.add_text(self.deleted, "true");
            document.add_bytes(self.source, record.id().as_bytes());
            return Ok(document);
        };
        document.add_bytes(self.source, &serde_json::to_vec(tweet)?);
        document.add_i64(self.stored_at, now_millis);
        document.add_text(self.words, words::joined(&tweet.text));
        for (keyword, field) in Keyword::ALL.into_iter().zip(self.keywords) {
            keyword.values(tweet).iter().for_each(|value| document.add_text(field, value));
        }
        for (number, field) in Number::ALL.into_iter().zip(self.numbers) {
            number.value(tweet).into_iter().for_each(|value| document.add_i64(field, value));
        }
        Ok(document)
    }

    pub fn tombstones(&self) -> Box<dyn tq::Query> {
        term(Term::from_field_text(self.deleted, "true"))
    }

    /// The tweets that match, without tombstones.
    pub fn living(&self, query: &Query) -> tq::BooleanQuery {
        tq::BooleanQuery::new(vec![(Occur::Must, self.translate(query)), (Occur::MustNot, self.tombstones())])
    }

    fn translate(&self, query: &Query) -> Box<dyn tq::Query> {
        let each = |parts: &[Query]| parts.iter().map(|part| self.translate(part)).collect();
        match query {
            Query::And(parts) if parts.is_empty() => Box::new(tq::AllQuery),
            Query::And(parts) => Box::new(tq::BooleanQuery::intersection(each(parts))),
            Query::Or(parts) => Box::new(tq::BooleanQuery::union(each(parts))),
            Query::Not(part) => Box::new(tq::BooleanQuery::new(vec![
                (Occur::Must, Box::new(tq::AllQuery)),
                (Occur::MustNot, self.translate(part)),
            ])),
            Query::Words(phrase) => {
                let mut words: Vec<_> = phrase.split(' ').map(|word| Term::from_field_text(self.words, word)).collect();
                if words.len() == 1 { term(words.remove(0)) } else { Box::new(tq::PhraseQuery::new(words)) }
            }
            Query::AnyOf(field, values) => {
                let mut terms: Vec<_> =
                    values.iter().map(|value| Term::from_field_text(self.keywords[*field as usize], value)).collect();
                if terms.len() == 1 { term(terms.remove(0)) } else { Box::new(tq::TermSetQuery::new(terms)) }
            }
            Query::Range(_, range) if range.is_empty() => Box::new(tq::EmptyQuery),
            Query::Range(field, range) => {
                let bound = |value: &i64| Bound::Included(Term::from_field_i64(self.numbers[*field as usize], *value));
                Box::new(tq::RangeQuery::new(bound(range.start()), bound(range.end())))
            }
        }
    }
}

fn term(term: Term) -> Box<dyn tq::Query> {
    Box::new(tq::TermQuery::new(term, IndexRecordOption::Basic))
}
