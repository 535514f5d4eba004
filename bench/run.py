"""Times every interface, and prints rows for docs/performance.md. Run it on a release build, with nothing else running."""

import argparse
from pathlib import Path

import accuracy
import cluster
import corenlp
import embedded
from inputs import Inputs

USUAL = [
    accuracy.accuracy,
    embedded.analyze,
    embedded.reading,
    embedded.importing,
    embedded.queries,
    embedded.live,
    cluster.lake,
    cluster.pipeline,
    cluster.stages,
]
ON_REQUEST = [embedded.two_million, embedded.soak, embedded.engines, corenlp.corenlp, cluster.outage]


def main() -> None:
    parts = {part.__name__: part for part in USUAL + ON_REQUEST}
    listing = "\n".join(f"  {name:12} {part.__doc__}" for name, part in parts.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"parts:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder with unlabelled/ and corpus/")
    parser.add_argument("work", type=Path, help="a folder for about 10 GB of inputs and indexes")
    parser.add_argument("parts", nargs="*", help="the default is all but the last five")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    inputs = Inputs(options.data.resolve(), options.work.resolve())
    for part in [parts[name] for name in options.parts] or USUAL:
        part(inputs)


if __name__ == "__main__":
    main()
