"""Stanford CoreNLP as a peer. It needs Java and Maven, and fetches about 500 MB."""

import json
import subprocess
from pathlib import Path

import accuracy
from accuracy import Row
from harness import run, show
from inputs import Inputs

VERSION = "4.5.10"
POM = f"""<project><modelVersion>4.0.0</modelVersion><groupId>bench</groupId><artifactId>peer</artifactId><version>1</version>
<dependencies>
<dependency><groupId>edu.stanford.nlp</groupId><artifactId>stanford-corenlp</artifactId><version>{VERSION}</version></dependency>
<dependency><groupId>edu.stanford.nlp</groupId><artifactId>stanford-corenlp</artifactId><version>{VERSION}</version>
<classifier>models</classifier></dependency>
</dependencies></project>"""
# It is spared the kinds of entity that we do not find, and each post is one sentence, so that it has one sentiment.
SETTINGS = (
    "-threads 2 -outputFormat json -ssplit.isOneSentence true "
    "-ner.applyFineGrained false -ner.applyNumericClassifiers false -ner.useSUTime false"
).split()
SENTIMENT, ENTITIES = "tokenize,pos,parse,sentiment", "tokenize,pos,lemma,ner"
LABELS = ("negative", "negative", "neutral", "positive", "positive")
TIMED_POSTS = 500
SCORED_SHARE = 12


def libraries(inputs: Inputs) -> Path:
    pom = inputs.made("corenlp.pom", lambda file: file.write(POM))
    command = ["mvn", "-q", "-B", "-f", str(pom), "dependency:copy-dependencies", "-DoutputDirectory=corenlp-jars"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return inputs.work / "corenlp-jars"


def annotate(inputs: Inputs, jars: Path, annotators: str, texts: list[str]) -> tuple[float, list[Row]]:
    """The time taken, and each post's one sentence."""
    folder = inputs.new_folder("corenlp")
    folder.mkdir()
    files = [folder / f"{number}.txt" for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    (folder / "list").write_text("".join(f"{file}\n" for file in files))
    program = ["java", "-Xmx6g", "-cp", f"{jars}/*", "edu.stanford.nlp.pipeline.StanfordCoreNLP", *SETTINGS]
    done = run(*program, "-annotators", annotators, "-fileList", folder / "list", "-outputDirectory", folder)
    documents = (json.loads(Path(f"{file}.json").read_text()) for file in files)
    return done.seconds, [next(iter(document["sentences"]), {}) for document in documents]


def with_entities(text: str, sentence: Row) -> Row:
    def code_points(java_offset: int) -> int:
        return len(text.encode("utf-16-le")[: 2 * java_offset].decode("utf-16-le", "replace"))

    entities = [
        {
            "type": mention["ner"].lower(),
            "start": code_points(mention["characterOffsetBegin"]),
            "end": code_points(mention["characterOffsetEnd"]),
        }
        for mention in sentence.get("entitymentions", [])
        if mention["ner"] in ("PERSON", "ORGANIZATION", "LOCATION")
    ]
    return {"text": text, "entities": entities}


def corenlp(inputs: Inputs) -> None:
    """Stanford CoreNLP's speed and accuracy."""
    jars = libraries(inputs)
    both = f"{ENTITIES},parse,sentiment"
    loading, all_in = (annotate(inputs, jars, both, inputs.texts[:count])[0] for count in (1, TIMED_POSTS))
    show("CoreNLP", f"{(TIMED_POSTS - 1) / (all_in - loading):,.0f} a second")

    gold = accuracy.rows((inputs.data / "sentiment" / "tweeteval-test.jsonl").read_text())[::SCORED_SHARE]
    _, found = annotate(inputs, jars, SENTIMENT, [row["text"] for row in gold])
    recall = accuracy.macro_recall(gold, [LABELS[int(sentence["sentimentValue"])] for sentence in found])
    show(f"CoreNLP on every {SCORED_SHARE}th of tweeteval-test", f"macro recall {recall:.1f}")

    gold = accuracy.rows((inputs.data / "entities" / "btc-test.jsonl").read_text())
    _, found = annotate(inputs, jars, ENTITIES, [row["text"] for row in gold])
    pairs = [(row, with_entities(row["text"], sentence)) for row, sentence in zip(gold, found, strict=True)]
    show("CoreNLP on btc-test", f"entity F1 {accuracy.entity_f1(pairs):.1f}")
