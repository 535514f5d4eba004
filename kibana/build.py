"""Writes tweetpulse.ndjson, in the saved-object format of Kibana 7.10, which Kibana 8 and OpenSearch Dashboards both import."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

HERE = Path(__file__).parent
MAPPING = HERE.parent / "crates" / "store" / "src" / "elastic" / "mapping.json"
VIEW = "tweetpulse-tweets"
VIEW_REFERENCE = "kibanaSavedObjectMeta.searchSourceJSON.index"
FORMATS = {"index-pattern": "7.6.0", "visualization": "7.10.0", "search": "7.9.3", "dashboard": "7.9.3"}
FIELD_TYPES = {"keyword": "string", "text": "string", "date": "date", "boolean": "boolean"}
COLOURS = {"negative": "#E0662A", "neutral": "#B4BFCC", "positive": "#1F82C4"}
NEGATIVE = "sentiment.label:negative"
GRID_WIDTH = 48


def count() -> Json:
    return {"type": "count", "schema": "metric", "params": {"customLabel": "Tweets"}}


def mean(field: str, label: str) -> Json:
    return {"type": "avg", "schema": "metric", "params": {"field": field, "customLabel": label}}


def terms(field: str, size: int, schema: str = "segment") -> Json:
    order = {"order": "desc", "orderBy": "1", "otherBucket": False, "missingBucket": False}
    return {"type": "terms", "schema": schema, "params": {"field": field, "size": size, **order}}


def over_time() -> Json:
    params = {"field": "created_at", "interval": "auto", "min_doc_count": 1, "extended_bounds": {}}
    return {"type": "date_histogram", "schema": "segment", "params": params}


@dataclass
class Panel:
    title: str
    chart: str
    aggregations: list[Json]
    width: int = 24
    height: int = 14
    query: str = ""


SENTIMENT = "sentiment.label"
LIKES, REPOSTS = mean("metrics.likes", "Average likes"), mean("metrics.reposts", "Average reposts")
DASHBOARDS = {
    "Sentiment": [
        Panel("Sentiment share", "pie", [count(), terms(SENTIMENT, 3)]),
        Panel("Sentiment counts", "histogram", [count(), terms(SENTIMENT, 3)]),
        Panel("Sentiment over time", "histogram", [count(), over_time(), terms(SENTIMENT, 3, "group")], width=48),
        Panel("Terms in negative tweets", "tagcloud", [count(), terms("terms", 60)], query=NEGATIVE),
        Panel("Entities in negative tweets", "tagcloud", [count(), terms("entities.text", 40)], query=NEGATIVE),
    ],
    "Activity": [
        Panel("Totals", "metric", [count(), LIKES, REPOSTS], width=48, height=8),
        Panel("Tweets over time", "histogram", [count(), over_time()]),
        Panel("Likes and reposts over time", "line", [LIKES, REPOSTS, over_time()]),
        Panel("Top hashtags", "table", [count(), terms("hashtags", 10, "bucket")]),
        Panel("Top authors", "table", [count(), terms("author.handle", 10, "bucket")]),
    ],
}


def saved(kind: str, title: str, attributes: Json, references: list[Json]) -> Json:
    name = "tweetpulse-" + title.lower().replace(" ", "-")
    attributes = {"title": title, **attributes}
    return {
        "type": kind,
        "id": name,
        "migrationVersion": {kind: FORMATS[kind]},
        "references": references,
        "attributes": attributes,
    }


def search_source(query: str, **more: str) -> Json:
    return {
        "kibanaSavedObjectMeta": {
            "searchSourceJSON": json.dumps({"query": {"language": "kuery", "query": query}, "filter": [], **more})
        }
    }


def of_tweets(kind: str, title: str, attributes: Json, query: str = "") -> Json:
    attributes = {"description": "", "version": 1, **attributes, **search_source(query, indexRefName=VIEW_REFERENCE)}
    return saved(kind, title, attributes, [{"name": VIEW_REFERENCE, "type": "index-pattern", "id": VIEW}])


def fields(properties: Json, prefix: str = "") -> Iterator[Json]:
    for name, field in properties.items():
        if "properties" in field:
            yield from fields(field["properties"], f"{prefix}{name}.")
            continue
        is_counted = field["type"] != "text" and field.get("doc_values", True)
        kinds = {"type": FIELD_TYPES.get(field["type"], "number"), "esTypes": [field["type"]]}
        uses = {"searchable": field.get("index", True), "aggregatable": is_counted, "readFromDocValues": is_counted}
        yield {"name": prefix + name, **kinds, "count": 0, "scripted": False, **uses}


def data_view() -> Json:
    properties = json.loads(MAPPING.read_text())["mappings"]["properties"]
    # The alias by its exact name: a wildcard would also match the index behind it, and show its tombstones.
    attributes = {
        "title": "tweets_processed",
        "timeFieldName": "created_at",
        "fields": json.dumps(list(fields(properties))),
    }
    return saved("index-pattern", "Tweets", attributes, [])


def visualization(panel: Panel) -> Json:
    aggregations = [{"id": str(number), "enabled": True, **each} for number, each in enumerate(panel.aggregations, 1)]
    looks = json.loads((HERE / "charts.json").read_text())
    params = looks["axes" if panel.chart in ("histogram", "line") else panel.chart]
    if "valueAxes" in params:
        series = {
            "show": True,
            "type": panel.chart,
            "mode": "stacked" if panel.chart == "histogram" else "normal",
            "valueAxis": "ValueAxis-1",
        }
        metrics = [
            {"id": each["id"], "label": each["params"]["customLabel"]}
            for each in aggregations
            if each["schema"] == "metric"
        ]
        params |= {
            "type": panel.chart,
            "seriesParams": [
                {**series, "data": data, "drawLinesBetweenPoints": True, "showCircles": True} for data in metrics
            ],
        }
    state = {"title": panel.title, "type": panel.chart, "params": params, "aggs": aggregations}
    return of_tweets(
        "visualization",
        panel.title,
        {"visState": json.dumps(state), "uiStateJSON": json.dumps({"vis": {"colors": COLOURS}})},
        panel.query,
    )


def dashboard(title: str, contents: list[tuple[Json, int, int]]) -> Json:
    panels, references = [], []
    x = y = 0
    for number, (content, width, height) in enumerate(contents):
        grid = {"x": x, "y": y, "w": width, "h": height, "i": str(number)}
        panels.append(
            {
                "version": "7.10.0",
                "panelIndex": str(number),
                "gridData": grid,
                "embeddableConfig": {},
                "panelRefName": f"panel_{number}",
            }
        )
        references.append({"name": f"panel_{number}", "type": content["type"], "id": content["id"]})
        x, y = (x + width, y) if x + width < GRID_WIDTH else (0, y + height)
    # It reaches back far, so that an archive is not hidden at first sight.
    time = {
        "timeRestore": True,
        "timeFrom": "now-25y",
        "timeTo": "now",
        "refreshInterval": {"pause": False, "value": 30000},
    }
    layout = {
        "panelsJSON": json.dumps(panels),
        "optionsJSON": json.dumps({"useMargins": True, "hidePanelTitles": False}),
    }
    return saved(
        "dashboard",
        title,
        {"description": "", "version": 1, "hits": 0, **time, **layout, **search_source("")},
        references,
    )


def ndjson() -> str:
    columns = ["author.handle", "text", SENTIMENT, "entities.text"]
    latest = of_tweets("search", "Latest tweets", {"hits": 0, "columns": columns, "sort": [["created_at", "desc"]]})
    objects = [data_view(), latest]
    for title, panels in DASHBOARDS.items():
        contents = [(visualization(panel), panel.width, panel.height) for panel in panels]
        objects += [content for content, _, _ in contents] + [
            dashboard(f"{title} of tweets", [*contents, (latest, GRID_WIDTH, 20)])
        ]
    return "".join(json.dumps(each) + "\n" for each in objects)


if __name__ == "__main__":
    (HERE / "tweetpulse.ndjson").write_text(ndjson())
