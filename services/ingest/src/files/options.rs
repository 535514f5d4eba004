use encoding_rs::Encoding;
use jiff::tz::TimeZone;

use crate::table::dates::DayOrder;
use crate::table::layout::Override;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Files")]
pub struct FileOptions {
    /// What a column or key holds, by its name or its number from 1, such as text=body or created_at=3
    #[arg(long, env = "TWEETPULSE_COLUMN", value_name = "MEANING=COLUMN", value_delimiter = ',')]
    pub column: Vec<Override>,
    /// The files' encoding, such as windows-1252 [default: UTF-8, or what a byte-order mark says]
    #[arg(long, env = "TWEETPULSE_ENCODING", value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
    /// The zone of times that have none and whose X id does not show it, such as America/Chicago [default: UTC]
    #[arg(long, env = "TWEETPULSE_TIMEZONE", value_name = "ZONE", value_parser = query::time_zone, allow_hyphen_values = true)]
    pub timezone: Option<TimeZone>,
    /// Read 03/04/2021 as 3 April
    #[arg(long, env = "TWEETPULSE_DAY_FIRST", value_parser = runtime::switch(), conflicts_with = "month_first")]
    pub day_first: bool,
    /// Read 03/04/2021 as 4 March
    #[arg(long, env = "TWEETPULSE_MONTH_FIRST", value_parser = runtime::switch())]
    pub month_first: bool,
}

impl FileOptions {
    pub(crate) fn day_order(&self) -> Option<DayOrder> {
        self.day_first.then_some(DayOrder::DayFirst).or(self.month_first.then_some(DayOrder::MonthFirst))
    }
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    let known =
        Encoding::for_label(name.as_bytes()).or_else(|| Encoding::for_label(name.replace(['-', '_'], "").as_bytes()));
    known.ok_or("give a name such as windows-1252, latin1, shift_jis or utf-16le")
}
