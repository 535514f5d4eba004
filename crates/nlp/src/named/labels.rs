//! A model's own label names, in our terms.

use anyhow::{Context, Result, ensure};
use shared_model::{EntityType, Label};

use crate::entities::Tag;

pub fn sentiment(names: &[&str]) -> Result<Vec<Label>> {
    ensure!(names.len() >= 2, "its config.json has no `id2label` with two labels or more");
    let label = |name: &&str| match name.to_lowercase().trim_start_matches("very").trim_matches([' ', '_', '-']) {
        "negative" | "neg" | "1 star" | "2 stars" => Some(Label::Negative),
        "neutral" | "neu" | "3 stars" => Some(Label::Neutral),
        "positive" | "pos" | "4 stars" | "5 stars" => Some(Label::Positive),
        _ => None,
    };
    let unknown =
        |name| format!("its label {name:?} is not negative, neutral or positive; rename it in a copy of config.json");
    names.iter().map(|name| label(name).with_context(|| unknown(name))).collect()
}

/// Types that we do not have, such as MISC, count as no entity.
pub fn entities(names: &[&str]) -> Result<Vec<Tag>> {
    let tag = |name: &&str| {
        let name = name.to_uppercase();
        let (place, kind) = name.split_once('-').unwrap_or(("I", &name));
        let kind = match kind {
            "PER" | "PERSON" => EntityType::Person,
            "ORG" | "ORGANIZATION" | "ORGANISATION" | "CORPORATION" | "GROUP" => EntityType::Organization,
            "LOC" | "LOCATION" | "GPE" => EntityType::Location,
            _ => return Tag::Outside,
        };
        if matches!(place, "B" | "S" | "U") { Tag::Begins(kind) } else { Tag::Continues(kind) }
    };
    let tags: Vec<_> = names.iter().map(tag).collect();
    ensure!(
        tags.iter().any(|&tag| tag != Tag::Outside),
        "none of its labels {names:?} is a person, organization or location"
    );
    Ok(tags)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_names_are_mapped_and_others_refused() {
        assert_eq!(
            sentiment(&["POSITIVE", "Very Negative", "3 stars"]).unwrap(),
            [Label::Positive, Label::Negative, Label::Neutral]
        );
        assert!(sentiment(&["LABEL_0", "LABEL_1"]).unwrap_err().to_string().contains("LABEL_0"));
        let expected =
            [Tag::Outside, Tag::Outside, Tag::Begins(EntityType::Person), Tag::Continues(EntityType::Organization)];
        assert_eq!(entities(&["O", "B-MISC", "B-PER", "I-corporation"]).unwrap(), expected);
        assert!(entities(&["NEGATIVE", "POSITIVE"]).is_err());
    }
}
