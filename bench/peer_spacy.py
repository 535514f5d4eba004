"""spaCy's small model for entities, with VADER for sentiment, in two processes. Prints posts a second, without loading."""

import multiprocessing
import sys
import time
from pathlib import Path

import spacy
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

ENTITIES = spacy.load("en_core_web_sm", enable=["ner"])
SENTIMENT = SentimentIntensityAnalyzer()


def analyse(texts: list[str]) -> list[tuple[float, list[str]]]:
    documents = ENTITIES.pipe(texts, batch_size=256)
    return [
        (SENTIMENT.polarity_scores(document.text)["compound"], [entity.label_ for entity in document.ents])
        for document in documents
    ]


if __name__ == "__main__":
    posts = Path(sys.argv[1]).read_text().split("\n")
    with multiprocessing.get_context("fork").Pool(2) as pool:
        started = time.perf_counter()
        pool.map(analyse, [posts[start : start + 1024] for start in range(0, len(posts), 1024)], chunksize=1)
        print(len(posts) / (time.perf_counter() - started))
