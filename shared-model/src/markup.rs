//! Links, handles and hashtags as they are written in a post.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::Tweet;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Markup {
    Link,
    Mention,
    Hashtag,
}

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let link = r#"(?:(?i-u:https?://)|www\.|pic\.twitter\.com/)[^\s<>"]*[^\s<>".,;:!?)\]'…]"#;
    let mention = r"@[A-Za-z0-9_]+(?:[.@][a-z0-9][a-z0-9-]*)*";
    let hashtag = r"[#＃]\w+";
    Regex::new(&[link, mention, hashtag].join("|")).expect("the pattern is valid")
});

/// Each piece of markup with its byte range, sign included.
pub fn find(text: &str) -> impl Iterator<Item = (Markup, Range<usize>)> {
    MARKUP.find_iter(text).filter_map(|found| {
        let follows_word = text[..found.start()].ends_with(|c: char| c.is_ascii_alphanumeric());
        let kind = match found.as_str().chars().next()? {
            '@' => Some(Markup::Mention).filter(|_| !follows_word),
            '#' | '＃' => {
                Some(Markup::Hashtag).filter(|_| !follows_word && found.as_str().contains(char::is_alphabetic))
            }
            'w' if follows_word => None,
            _ => Some(Markup::Link),
        };
        Some((kind?, found.range()))
    })
}

/// The text with a space in place of each piece of markup of these kinds.
pub fn blank_out(text: &str, kinds: &[Markup]) -> String {
    let mut rest = String::with_capacity(text.len());
    let mut copied = 0;
    for (_, span) in find(text).filter(|(kind, _)| kinds.contains(kind)) {
        rest.extend([&text[copied..span.start], " "]);
        copied = span.end;
    }
    rest + &text[copied..]
}

/// Takes from the text each list that the source left empty, and puts the lists in their stored form.
pub fn complete(tweet: &mut Tweet) {
    let found: Vec<_> = find(&tweet.text).collect();
    let lists = [
        (Markup::Hashtag, &mut tweet.hashtags),
        (Markup::Mention, &mut tweet.mentions),
        (Markup::Link, &mut tweet.urls),
    ];
    for (kind, list) in lists {
        if list.is_empty() {
            // What a cut runs through is only a stump.
            let whole =
                found.iter().filter(|(k, span)| *k == kind && !(tweet.truncated && &tweet.text[span.end..] == "…"));
            list.extend(
                whole.map(|(_, span)| &tweet.text[span.clone()]).filter(|item| item.len() <= 1024).map(String::from),
            );
        }
        if kind != Markup::Link {
            list.iter_mut().for_each(|item| *item = item.trim().trim_start_matches(['#', '＃', '@']).to_lowercase());
        }
        if list.len() > 1 {
            let mut seen = std::collections::HashSet::new();
            list.retain(|item| seen.insert(item.clone()));
        }
        list.retain(|item| !item.is_empty());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_come_from_the_text_without_false_finds() {
        let text =
            "#Tea and #tea with @Mira, @tom.example.org. mail a@b.com C# #1 awww.nice (https://example.org/a#b).";
        let mut tweet = Tweet { text: text.into(), ..Tweet::default() };
        complete(&mut tweet);
        assert_eq!(tweet.hashtags, ["tea"]);
        assert_eq!(tweet.mentions, ["mira", "tom.example.org"]);
        assert_eq!(tweet.urls, ["https://example.org/a#b"]);
    }

    #[test]
    fn a_list_from_the_source_is_kept() {
        let mut tweet = Tweet { text: "#one".into(), hashtags: vec!["#Two".into()], ..Tweet::default() };
        complete(&mut tweet);
        assert_eq!(tweet.hashtags, ["two"]);
    }
}
