//! One day's statistics as an Excel workbook with charts.

use anyhow::Result;
use jiff::civil::Date;
use query::Filters;
use rust_xlsxwriter::{
    Chart, ChartFormat, ChartPoint, ChartSolidFill, ChartType, Format, IntoExcelData, Workbook, Worksheet,
};
use store::{Interval, SentimentCounts, Store, Timeline, TopList, Totals};

const TOP: usize = 20;
const MOODS: [(&str, &str); 4] =
    [("Negative", "#D55E00"), ("Neutral", "#9AA5B1"), ("Positive", "#0072B2"), ("Unscored", "#DDE2E7")];
const LISTS: [(&str, TopList); 6] = [
    ("Hashtags", TopList::Hashtags),
    ("Terms", TopList::Terms),
    ("Entities", TopList::Entities),
    ("Mentions", TopList::Mentions),
    ("Authors", TopList::Authors),
    ("Languages", TopList::Langs),
];

/// `filters` are the API's. The day is yesterday unless given, and runs by the clock of their `tz`.
pub fn daily(store: &Store, day: Option<Date>, filters: &[(String, String)]) -> Result<(Date, Vec<u8>)> {
    let Filters { zone, from, to, .. } = Filters::parse(filters).map_err(anyhow::Error::msg)?;
    anyhow::ensure!(from.or(to).is_none(), "a report covers one day; choose it with --day");
    let day = day.map_or_else(|| zone.to_datetime(jiff::Timestamp::now()).date().yesterday(), Ok)?;
    let bounds = [("from".into(), day.to_string()), ("to".into(), day.tomorrow()?.to_string())];
    let of_day = Filters::parse(&[filters, &bounds].concat()).map_err(anyhow::Error::msg)?;

    let mut workbook = Workbook::new();
    let scope = [("day".into(), day.to_string())]
        .iter()
        .chain(filters)
        .map(|(name, value)| format!("{name}: {value}"))
        .collect::<Vec<_>>();
    summary_sheet(&mut workbook, &scope.join(", "), &store.summary(&of_day.query)?.totals)?;
    timeline_sheet(&mut workbook, &store.timeline(&of_day, Some(Interval::Minutes(60)))?, &of_day)?;
    for (name, list) in LISTS {
        let items = store.top(&of_day.query, list, TOP)?;
        mood_sheet(
            &mut workbook,
            name,
            ChartType::BarStacked,
            items.into_iter().map(|item| (item.key, item.sentiment)),
        )?;
    }
    let sheet = table(&mut workbook, "Most reposted", &["Author", "Reposts", "Tweets"])?;
    for (row, author) in (1..).zip(store.influencers(&of_day.query, TOP)?) {
        sheet.write(row, 0, author.handle)?.write_row(row, 1, [author.reposts, author.tweets])?;
    }
    Ok((day, workbook.save_to_buffer()?))
}

fn counts(moods: SentimentCounts) -> [u64; 4] {
    [moods.negative, moods.neutral, moods.positive, moods.unscored]
}

fn fill(colour: &str) -> ChartFormat {
    ChartFormat::new().set_solid_fill(ChartSolidFill::new().set_color(colour)).clone()
}

fn table<'a>(workbook: &'a mut Workbook, name: &str, header: &[&str]) -> Result<&'a mut Worksheet> {
    let sheet = workbook.add_worksheet().set_name(name)?.set_column_width(0, 28)?.set_column_range_width(1, 7, 15)?;
    Ok(sheet.write_row_with_format(0, 0, header.iter().copied(), &Format::new().set_bold())?)
}

fn summary_sheet(workbook: &mut Workbook, scope: &str, totals: &Totals) -> Result<()> {
    let sheet = table(workbook, "Summary", &[scope])?;
    let rows = [("Tweets", Some(totals.total as f64))].into_iter();
    let rows =
        rows.chain(MOODS.iter().zip(counts(totals.sentiment)).map(|((name, _), count)| (*name, Some(count as f64))));
    for (row, (name, value)) in
        (1..).zip(rows.chain([("Average likes", totals.avg_likes), ("Average reposts", totals.avg_reposts)]))
    {
        sheet.write(row, 0, name)?.write(row, 1, value)?;
    }
    let mut chart = Chart::new(ChartType::Doughnut);
    let slices = MOODS.map(|(_, colour)| ChartPoint::new().set_format(&mut fill(colour)));
    chart.add_series().set_categories(("Summary", 2, 0, 5, 0)).set_values(("Summary", 2, 1, 5, 1)).set_points(&slices);
    chart.title().set_name("Sentiment");
    sheet.insert_chart(1, 3, &chart)?;
    Ok(())
}

fn timeline_sheet(workbook: &mut Workbook, timeline: &Timeline, filters: &Filters) -> Result<()> {
    let hours = timeline.buckets.iter().map(|bucket| {
        (filters.zone.to_datetime(bucket.start.timestamp()).strftime("%H:%M").to_string(), bucket.totals.sentiment)
    });
    let sheet = mood_sheet(workbook, "Timeline", ChartType::ColumnStacked, hours)?;
    sheet.write_row_with_format(0, 6, ["Average likes", "Average reposts"], &Format::new().set_bold())?;
    for (row, bucket) in (1..).zip(&timeline.buckets) {
        sheet.write_row(row, 6, [bucket.totals.avg_likes, bucket.totals.avg_reposts])?;
    }
    Ok(())
}

/// A table of counts by sentiment, with a stacked chart of it.
fn mood_sheet<'a>(
    workbook: &'a mut Workbook,
    name: &str,
    kind: ChartType,
    rows: impl Iterator<Item = (impl IntoExcelData, SentimentCounts)>,
) -> Result<&'a mut Worksheet> {
    let sheet = table(workbook, name, &[&[name, "Tweets"][..], &MOODS.map(|(mood, _)| mood)].concat())?;
    let mut last = 0;
    for (key, moods) in rows {
        last += 1;
        sheet.write(last, 0, key)?.write(last, 1, counts(moods).iter().sum::<u64>())?.write_row(
            last,
            2,
            counts(moods),
        )?;
    }
    if last > 0 {
        let mut chart = Chart::new(kind);
        for (column, (mood, colour)) in (2..).zip(MOODS) {
            chart
                .add_series()
                .set_name(mood)
                .set_categories((name, 1, 0, last, 0))
                .set_values((name, 1, column, last, column))
                .set_format(&mut fill(colour));
        }
        if kind == ChartType::BarStacked {
            chart.y_axis().set_reverse();
        }
        chart.title().set_name(name);
        sheet.insert_chart(1, 9, chart.set_width(760).set_height(480))?;
    }
    Ok(sheet)
}
