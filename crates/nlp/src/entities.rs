//! Tagged words to entities with clean edges.

use std::ops::Range;

use shared_model::markup::{self, Markup};
use shared_model::{Entity, EntityType};

/// These keep a record within its size limit, whatever the text.
const MAX_ENTITY_BYTES: usize = 150;
const MAX_ENTITIES: usize = 1500;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tag {
    Outside,
    Begins(EntityType),
    Continues(EntityType),
}

/// `words` gives each word's bytes in `text` and its tag, in order.
pub fn gather(text: &str, words: impl Iterator<Item = (Range<usize>, Tag)>) -> Vec<Entity> {
    let mut excluded = markup::find(text).filter(|(kind, _)| *kind != Markup::Hashtag).map(|(_, span)| span).peekable();
    let mut spans: Vec<(Range<usize>, EntityType)> = Vec::new();
    for (word, tag) in words {
        let (Tag::Begins(kind) | Tag::Continues(kind)) = tag else { continue };
        while excluded.next_if(|span| span.end <= word.start).is_some() {}
        if excluded.peek().is_some_and(|span| span.start < word.end) || &text[word.clone()] == "#" {
            continue;
        }
        let is_next_to = |span: &Range<usize>| {
            text.get(span.end..word.start).is_none_or(|gap| gap.chars().all(|c| c == ' ' || c == '\u{a0}'))
        };
        match spans.last_mut() {
            Some((span, _)) if matches!(tag, Tag::Continues(_)) && is_next_to(span) => span.end = word.end,
            _ => spans.push((word, kind)),
        }
    }

    let (mut counted_bytes, mut counted_chars) = (0, 0);
    let clean = spans.into_iter().filter_map(|(span, kind)| Some((trimmed(text, span)?, kind)));
    let entities = clean.take(MAX_ENTITIES).map(|(span, kind)| {
        counted_chars += text[counted_bytes..span.start].chars().count() as u32;
        counted_bytes = span.start;
        let name = &text[span];
        Entity { text: name.into(), kind, start: counted_chars, end: counted_chars + name.chars().count() as u32 }
    });
    entities.collect()
}

/// Without the punctuation around it, or a possessive ending.
fn trimmed(text: &str, span: Range<usize>) -> Option<Range<usize>> {
    let is_sign = |c: char| !c.is_alphanumeric() && !matches!(c, '\u{300}'..='\u{36f}');
    let start = span.end - text[span.clone()].trim_start_matches(is_sign).len();
    let name = text[start..span.end].trim_end_matches(is_sign);
    let name =
        name.strip_suffix(['s', 'S']).and_then(|rest| rest.strip_suffix(['\'', '’'])).map_or(name, str::trim_end);
    let is_initials = name.len() > 2
        && name.split('.').all(|letter| letter.len() == 1)
        && text[start + name.len()..].starts_with('.');
    (!name.is_empty() && name.len() <= MAX_ENTITY_BYTES).then(|| start..start + name.len() + usize::from(is_initials))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every run of words between bars is tagged as one entity.
    fn names(marked: &str) -> Vec<(String, u32, u32)> {
        let text = marked.replace('|', "");
        let (mut words, mut at) = (Vec::new(), 0);
        for (index, part) in marked.split('|').enumerate() {
            for (place, word) in part.split_inclusive([' ', '\n']).enumerate() {
                let tag = if place == 0 { Tag::Begins } else { Tag::Continues }(EntityType::Person);
                words.push((at..at + word.trim_end().len(), if index % 2 == 1 { tag } else { Tag::Outside }));
                at += word.len();
            }
        }
        gather(&text, words.into_iter()).into_iter().map(|entity| (entity.text, entity.start, entity.end)).collect()
    }

    #[test]
    fn edges_are_clean_and_offsets_count_code_points() {
        let expected = [("Mira Quill".into(), 3, 13), ("Leeds".into(), 23, 28), ("U.S.".into(), 31, 35)];
        assert_eq!(names("😀 |“Mira Quill’s| cafe |(#Leeds),| |U.S|. |!!|"), expected);
    }

    #[test]
    fn handles_links_and_line_breaks_are_never_inside() {
        let found: Vec<_> = names("|Ana @mira Tom\nFell https://example.org|").into_iter().map(|name| name.0).collect();
        assert_eq!(found, ["Ana", "Tom", "Fell"]);
    }
}
