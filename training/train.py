"""Trains the built-in model and writes it to crates/nlp/model. A stopped run goes on from its work folder."""

import argparse
from pathlib import Path

import torch

import data
import distil
import export
import labelling
import lessons
import rounds
import vocabulary
from student import Student
from words import MODEL_FOLDER


def pieces_for(folder: Path, work: Path) -> list[str]:
    path = work / "vocabulary.txt"
    if not path.exists():
        posts = [post for posts in data.unlabelled(folder).values() for post in posts]
        posts += [
            post
            for name in ("tweeteval-train", "tse-train", "goemotions-train")
            for post in data.sentiment(folder, name)
        ]
        posts += data.entities(folder, "btc-train") + data.entities(folder, "wnut17-train")
        posts += [
            data.post(" ".join(lessons.HAPPY + lessons.UNHAPPY + lessons.PLAIN + lessons.SUBJECTS + lessons.ILLNESSES))
        ] * 5
        path.write_text("\n".join(vocabulary.build(posts)), encoding="utf-8")
    return path.read_text(encoding="utf-8").split("\n")


def finish(model: Student, course: rounds.Course, output: Path) -> None:
    distil.calibrate(model, course.folder, course.cutter)
    print(f"calibrated: {distil.report(model, course.folder, course.cutter)}")
    samples = distil.grouped([(post, None, None) for post in course.held_out], course.cutter)
    export.write(model, course.pieces, [(group.ids, group.shapes) for group in samples], output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with sentiment/, entities/ and unlabelled/")
    parser.add_argument("--work", type=Path, default=Path(__file__).parent / "work", help="where progress is kept")
    parser.add_argument("--no-teacher", action="store_true", help="gold labels only: minutes, but less accurate")
    parser.add_argument("--output", type=Path, default=MODEL_FOLDER, help="where the model's files go")
    options = parser.parse_args()
    options.work.mkdir(exist_ok=True)

    pieces = pieces_for(options.data, options.work)
    course = rounds.Course(options.data, pieces, vocabulary.Cutter(pieces), labelling.corpus(options.data))
    torch.manual_seed(0)
    model = Student(pieces)
    for learn in [rounds.gold_only] if options.no_teacher else [rounds.first, rounds.second]:
        learn(model, course, options.work / learn.__name__)
    finish(model, course, options.output)


if __name__ == "__main__":
    main()
