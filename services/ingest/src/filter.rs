//! `--track` and `--lang`.

use anyhow::{Context, Result};
use query::{Candidate, Query};
use shared_model::{Tweet, language};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterOptions {
    /// Keep only posts that match this query, in which a comma means OR, such as covid,vaccine,#nhs
    #[arg(long, env = "TWEETPULSE_TRACK", value_name = "WORDS", allow_hyphen_values = true)]
    pub track: Option<String>,
    /// Leave out posts that declare a language other than these, such as en,fr
    #[arg(long, env = "TWEETPULSE_LANG", value_name = "CODES", value_delimiter = ',')]
    pub lang: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Filter {
    pub(crate) track: Query,
    /// As the user wrote it. X gets its rules from this, since it does not ignore accents as we do.
    pub(crate) track_text: Option<String>,
    pub(crate) langs: Vec<String>,
}

impl Filter {
    pub fn new(options: &FilterOptions) -> Result<Self> {
        let track_text = options.track.clone().filter(|text| !text.trim().is_empty());
        let track = track_text.as_deref().map_or(Ok(Query::ALL), query::parse_track).context("--track")?;
        let needs_analysis =
            |part: &Query| matches!(part, Query::AnyOf(query::Keyword::Sentiment | query::Keyword::EntityKey, _));
        anyhow::ensure!(
            !track.has_part(&needs_analysis),
            "--track: sentiment and entities are not known until a post has been analysed"
        );
        let codes = options.lang.iter().filter(|code| !code.is_empty());
        let langs = codes
            .map(|code| language(code).with_context(|| format!("--lang: {code:?} is not a code such as en")))
            .collect::<Result<_>>()?;
        Ok(Self { track, track_text, langs })
    }

    /// Gives the tweet back, and whether it is wanted.
    pub(crate) fn judge(&self, tweet: Tweet) -> (Tweet, bool) {
        let candidate = Candidate::new(tweet);
        let is_wanted = self.wants_lang(&candidate.tweet) && self.track.matches(&candidate);
        (candidate.tweet, is_wanted)
    }

    pub(crate) fn wants_lang(&self, tweet: &Tweet) -> bool {
        self.langs.is_empty() || tweet.lang.as_ref().is_none_or(|lang| self.langs.contains(lang))
    }
}
