"""Kibana itself is not run. These check the file, and run each panel's aggregation on the real index."""

import json
import runpy

import requests

from support import INDEX, ROOT, posts, run

FILE = (ROOT / "kibana" / "tweetpulse.ndjson").read_text()
OBJECTS = [json.loads(line) for line in FILE.splitlines()]


def attributes(kind):
    return [each["attributes"] for each in OBJECTS if each["type"] == kind]


def test_the_file_is_what_the_script_writes():
    assert runpy.run_path(ROOT / "kibana" / "build.py")["ndjson"]() == FILE


def test_every_reference_leads_somewhere():
    known = {(each["type"], each["id"]) for each in OBJECTS}
    assert len(known) == len(OBJECTS)
    for each in OBJECTS:
        assert {(reference["type"], reference["id"]) for reference in each["references"]} <= known
        source = json.loads(each["attributes"].get("kibanaSavedObjectMeta", {}).get("searchSourceJSON", "{}"))
        used = {panel["panelRefName"] for panel in json.loads(each["attributes"].get("panelsJSON", "[]"))} | {
            source.get("indexRefName")
        }
        assert used - {None} == {reference["name"] for reference in each["references"]}


def as_request(aggregation):
    kind, params = aggregation["type"], aggregation["params"]
    if kind == "count":
        return {"value_count": {"field": "id"}}
    return {
        kind: {
            "field": params["field"],
            **{"terms": {"size": params.get("size")}, "date_histogram": {"fixed_interval": "1h"}, "avg": {}}[kind],
        }
    }


def test_every_field_exists_and_every_panel_has_data(cluster, tmp_path):
    run("tweetpulse", "import", "--elasticsearch", INDEX, input=posts(), cwd=tmp_path)
    [view] = attributes("index-pattern")
    alias = f"{INDEX}/{view['title']}"
    real = requests.get(f"{alias}/_field_caps?fields=*").json()["fields"]
    fields = {field["name"]: field for field in json.loads(view["fields"])}
    for name, field in fields.items():
        assert real[name][field["esTypes"][0]]["aggregatable"] == field["aggregatable"], name
    assert {view["timeFieldName"], *attributes("search")[0]["columns"]} <= set(fields)

    panels = attributes("visualization")
    assert len(panels) == 10
    for panel in panels:
        aggregations = json.loads(panel["visState"])["aggs"]
        assert all(fields[each["params"].get("field", "id")]["aggregatable"] for each in aggregations)
        query = json.loads(panel["kibanaSavedObjectMeta"]["searchSourceJSON"])["query"]["query"] or "*"
        body = {
            "size": 0,
            "query": {"query_string": {"query": query}},
            "aggs": {each["id"]: as_request(each) for each in aggregations},
        }
        found = requests.post(f"{alias}/_search", json=body).json()["aggregations"]
        assert all(result.get("value") or result.get("buckets") for result in found.values()), panel["title"]
