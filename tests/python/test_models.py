"""Models by name, against what Python's transformers says. It needs a build with the `rust-bert` feature."""

import json
import os
import random
import socket
import subprocess

import pytest
import torch
import transformers

from support import ENVIRONMENT, ROOT, run

SENTIMENT, ENTITIES = "distilbert/distilbert-base-uncased-finetuned-sst-2-english", "dslim/distilbert-NER"
# For our binary only: Python has another libtorch.
LIBRARIES = {"LD_LIBRARY_PATH": f"{os.environ['LIBTORCH']}/lib"}
TYPES = {"PER": "person", "ORG": "organization", "LOC": "location"}


@pytest.fixture(scope="module")
def texts():
    script = json.loads((ROOT / "services" / "ingest" / "src" / "live" / "demo.json").read_text())
    rng, lines, made = random.Random(1), [line for story in script["stories"] for line in story["lines"]], set()
    while len(made) < 500:
        text = " ".join(rng.sample(lines, rng.choice([1, 1, 2]))).format(
            **{slot: rng.choice(words) for slot, words in script["slots"].items()}
        )
        made.add(text.strip())
    return sorted(made)


def analyze(texts, *options, env=None):
    printed = run(
        "tweetpulse",
        "analyze",
        "--assume-lang",
        "en",
        *options,
        env=LIBRARIES | (env or {}),
        input="".join(json.dumps({"text": text}) + "\n" for text in texts),
    )
    return [json.loads(line) for line in printed.split("\n")[:-1]]


def share_alike(ours, theirs):
    return sum(a == b for a, b in zip(ours, theirs, strict=True)) / len(ours)


def names(found, text):
    """Without the signs at their edges, which we trim, and the types that we do not have."""
    spans = [(text[each["start"] : each["end"]].strip("#.,!? "), TYPES.get(each["entity_group"])) for each in found]
    return [(name, kind) for name, kind in spans if name and kind]


@pytest.fixture(scope="module")
def expected(texts):
    labels = [each["label"].lower() for each in transformers.pipeline("text-classification", SENTIMENT)(texts)]
    found = transformers.pipeline("token-classification", ENTITIES, aggregation_strategy="first")(texts)
    return labels, [names(each, text) for each, text in zip(found, texts, strict=True)]


def exported(name, kind, folder):
    model, tokenizer = (
        kind.from_pretrained(name, attn_implementation="eager").eval(),
        transformers.AutoTokenizer.from_pretrained(name),
    )
    model.config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    axes = {"input_ids": {0: "rows", 1: "pieces"}, "logits": {0: "rows"}}
    example = (tokenizer(["An example"], return_tensors="pt")["input_ids"],)
    torch.onnx.export(
        model,
        example,
        folder / "model.onnx",
        input_names=["input_ids"],
        output_names=["logits"],
        dynamic_axes=axes,
        dynamo=False,
    )
    return folder


@pytest.mark.parametrize("engine", ["onnx", "rust-bert"])
def test_an_engine_gives_the_labels_of_transformers(engine, texts, expected, tmp_path):
    sentiment, entities = SENTIMENT, ENTITIES
    if engine == "onnx":
        sentiment = exported(SENTIMENT, transformers.AutoModelForSequenceClassification, tmp_path / "moods")
        entities = exported(ENTITIES, transformers.AutoModelForTokenClassification, tmp_path / "names")
    records = analyze(texts, "--engine", engine, "--sentiment-model", sentiment, "--entity-model", entities)
    shares = [
        share_alike([record["sentiment"]["label"] for record in records], expected[0]),
        share_alike(
            [[(entity["text"], entity["type"]) for entity in record["entities"]] for record in records], expected[1]
        ),
    ]
    print(f"{engine}: sentiment and entities agree on {shares}")
    assert min(shares) >= 0.99
    assert records[0]["model"] == ("moods+names" if engine == "onnx" else f"{SENTIMENT}+{ENTITIES}")


@pytest.mark.parametrize(("family", "tokenizer"), [("Bert", SENTIMENT), ("Roberta", "FacebookAI/roberta-base")])
def test_rust_bert_computes_what_transformers_does_for_the_other_families(family, tokenizer, texts, tmp_path):
    torch.manual_seed(1)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer)
    shape = {
        "hidden_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 32,
        "initializer_range": 0.3,
    }
    config = getattr(transformers, f"{family}Config")(
        vocab_size=len(tokenizer), id2label={0: "negative", 1: "neutral", 2: "positive"}, **shape
    )
    model = getattr(transformers, f"{family}ForSequenceClassification")(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    records = analyze(
        texts[:30], "--engine", "rust-bert", "--sentiment-model", tmp_path, "--model-langs", "fr", "--lang", "en,fr"
    )
    assert all("sentiment" not in record and record["model"] == "builtin-2" for record in records)
    for record in analyze(texts[:30], "--engine", "rust-bert", "--sentiment-model", tmp_path):
        negative, _, positive = model(**tokenizer(record["text"], return_tensors="pt")).logits.softmax(1)[0].tolist()
        assert record["sentiment"]["score"] == pytest.approx(positive - negative, abs=0.005)


def test_a_model_is_fetched_by_name_and_then_needs_no_network(tmp_path):
    options, cache = ["--engine", "rust-bert", "--entity-model", ENTITIES], {"HF_HOME": str(tmp_path)}
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        offline = {"HF_ENDPOINT": f"http://127.0.0.1:{refusing.getsockname()[1]}"}
        for env in cache, cache | offline:
            [record] = analyze(["We flew to Paris"], *options, env=env)
            assert [entity["text"] for entity in record["entities"]] == ["Paris"]
    assert transformers.AutoConfig.from_pretrained(ENTITIES, cache_dir=tmp_path / "hub", local_files_only=True).id2label


def test_a_model_whose_labels_cannot_be_mapped_is_refused_at_the_start():
    refused = subprocess.run(
        ["tweetpulse", "analyze", "--sentiment-model", ENTITIES],
        input="",
        env=ENVIRONMENT | LIBRARIES,
        capture_output=True,
        text=True,
        check=False,
    )
    assert refused.returncode != 0 and 'label "O" is not negative' in refused.stderr
