//! The filtered stream's rules, which live on X's side. We touch only those that carry our tag.

use reqwest::Method;
use serde_json::json;

use super::{Api, setback};
use crate::filter::Filter;
use crate::live::feed::Setback;
use crate::live::http::Reply;

pub const TAG: &str = "tweetpulse";
const PATH: &str = "/2/tweets/search/stream/rules";

/// One rule for each alternative in `--track`. X's syntax is ours, without commas, AND and NOT.
pub fn wanted(filter: &Filter) -> Vec<String> {
    let mut alternatives = vec![String::new()];
    let (mut depth, mut is_quoted) = (0, false);
    for token in filter
        .track_text
        .as_deref()
        .unwrap_or_default()
        .replace(['“', '”'], "\"")
        .split_inclusive([' ', ',', '(', ')', '"'])
    {
        let rule = alternatives.last_mut().expect("it is never empty");
        match token {
            _ if is_quoted => rule.push_str(token),
            "AND " => {}
            "NOT " => rule.push('-'),
            "NOT(" => rule.push_str("-("),
            _ if token.ends_with(',') && depth > 0 => rule.push_str(&token.replace(',', " OR ")),
            _ if token.ends_with(',') => {
                rule.push_str(token.trim_end_matches(','));
                alternatives.push(String::new());
            }
            _ => rule.push_str(token),
        }
        is_quoted ^= token.ends_with('"');
        depth += if is_quoted { 0 } else { i32::from(token.ends_with('(')) - i32::from(token.ends_with(')')) };
    }
    let langs = filter.langs.iter().map(|lang| format!("lang:{lang}")).collect::<Vec<_>>().join(" OR ");
    let grouped = |text: &str| if text.contains(" OR ") { format!("({text})") } else { text.into() };
    let rules = alternatives.iter().map(|rule| rule.trim()).filter(|rule| !rule.is_empty());
    let mut rules: Vec<_> = rules
        .map(|rule| if langs.is_empty() { rule.into() } else { format!("{} {}", grouped(rule), grouped(&langs)) })
        .collect();
    rules.sort();
    rules.dedup();
    rules
}

pub struct Rule {
    pub id: String,
    pub value: String,
    is_ours: bool,
}

/// Makes X's rules match ours, and gives those whose posts we want. With no `--track`, that is all that the app has.
pub async fn settle(api: &Api, wanted: &[String], failures: u32) -> Result<Vec<Rule>, Setback> {
    let mut rules = list(api, failures).await?;
    if wanted.is_empty() {
        let advice = "this X app has no stream rules; say what to collect with --track";
        return if rules.is_empty() { Err(Setback::refused(advice)) } else { Ok(rules) };
    }
    let stale: Vec<_> =
        rules.iter().filter(|rule| rule.is_ours && !wanted.contains(&rule.value)).map(|rule| &rule.id).collect();
    if !stale.is_empty() {
        change(api, json!({"delete": {"ids": stale}}), failures).await?;
    }
    let missing = wanted.iter().filter(|&value| rules.iter().all(|rule| rule.value != *value));
    let missing: Vec<_> = missing.map(|value| json!({"value": value, "tag": TAG})).collect();
    if !missing.is_empty() {
        change(api, json!({"add": missing}), failures).await?;
        rules = list(api, failures).await?;
    }
    // Someone else's rule with the same text serves us too, since X refuses duplicates.
    rules.retain(|rule| wanted.contains(&rule.value));
    Ok(rules)
}

async fn list(api: &Api, failures: u32) -> Result<Vec<Rule>, Setback> {
    let (mut rules, mut page) = (Vec::new(), None);
    loop {
        let reply =
            Reply::of(api.request(Method::GET, PATH)?.query(&[("pagination_token", page)]).send().await?).await?;
        if !reply.is_ok() {
            return Err(setback(&reply, failures));
        }
        page = reply.json(|reply| {
            let rule = |rule: crate::platforms::json::Json| {
                Some(Rule {
                    id: rule.at("id").string()?,
                    value: rule.at("value").string()?,
                    is_ours: rule.at("tag").is(TAG),
                })
            };
            rules.extend(reply.at("data").items().filter_map(rule));
            reply.at("meta.next_token").string()
        })?;
        if page.is_none() {
            return Ok(rules);
        }
    }
}

async fn change(api: &Api, body: serde_json::Value, failures: u32) -> Result<(), Setback> {
    let reply = Reply::of(api.request(Method::POST, PATH)?.json(&body).send().await?).await?;
    if !reply.is_ok() {
        return Err(setback(&reply, failures));
    }
    // A refused rule still gets a success status.
    match reply.json(|reply| {
        reply.at("errors").items().find(|error| !error.at("title").is("DuplicateRule")).map(|error| error.0.to_string())
    })? {
        Some(error) => Err(Setback::refused(format!("X refused a rule; change --track ({error:.400})"))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::filter::FilterOptions;

    #[test]
    fn track_and_lang_become_rules_in_the_syntax_of_x() {
        let rules = |track: &str, lang: &[&str]| {
            wanted(
                &Filter::new(&FilterOptions {
                    track: Some(track.into()),
                    lang: lang.iter().map(|&code| code.into()).collect(),
                })
                .unwrap(),
            )
        };
        assert_eq!(
            rules("café, \"a, AND b\",tea AND NOT (milk,sugar)", &[]),
            ["\"a, AND b\"", "café", "tea -(milk OR sugar)"]
        );
        assert_eq!(rules("#nhs,a OR b", &["en", "cy"]), ["#nhs (lang:en OR lang:cy)", "(a OR b) (lang:en OR lang:cy)"]);
    }
}
