"""The student's two rounds of learning, each from a teacher of its own and with a work folder of its own."""

import random
from dataclasses import dataclass
from pathlib import Path

import torch

import distil
import fragments
import labelling
import teacher
from data import Post
from distil import Example
from quicken import quicken
from student import Student
from vocabulary import Cutter

FIRST_POSTS, FIRST_EPOCHS = 240_000, 8
SECOND_POSTS, SECOND_FRAGMENTS, SECOND_EPOCHS, SECOND_PACE = 50_000, 150_000, 3, 0.5
CANDIDATES_PER_FRAGMENT = 3
REHEARSED_POSTS = 130_000
HELD_OUT = 3000


@dataclass
class Course:
    folder: Path
    pieces: list[str]
    cutter: Cutter
    posts: list[Post]

    @property
    def held_out(self) -> list[Post]:
        return self.posts[-HELD_OUT:]

    def teacher_for(self, curriculum: teacher.Curriculum, work: Path) -> teacher.Teacher:
        work.mkdir(exist_ok=True)
        trained = teacher.train(curriculum, self.folder, work)
        quicken(trained, self.held_out[:200])
        labelling.describe_pieces(trained, self.pieces, work)
        labelling.label_posts(trained, self.held_out, "held-out", work)
        return trained

    def teach(self, model: Student, examples: list[Example], epochs: int, pace: float, work: Path) -> None:
        groups = distil.grouped(examples + distil.made_up(examples, random.Random(0)), self.cutter)
        held_out = distil.grouped(labelling.judged_posts("held-out", work), self.cutter)

        def progress() -> str:
            distance = f", distance {distil.distance(model, held_out):.4f}" if held_out else ""
            return distil.report(model, self.folder, self.cutter) + distance

        model.take_features(self.pieces, work / "pieces.pt")
        distil.train(model, groups, epochs, pace, work / "student.pt", progress)


def gold_only(model: Student, course: Course, work: Path) -> None:
    work.mkdir(exist_ok=True)
    labelled: list[Example] = [(p, None, None) for p in course.posts if p.label is not None or p.tags is not None]
    course.teach(model, labelled, FIRST_EPOCHS, 1, work)


def first(model: Student, course: Course, work: Path) -> None:
    trained = course.teacher_for(teacher.both_jobs(course.folder, random.Random(0)), work)
    labelling.label_posts(trained, course.posts[:FIRST_POSTS], "posts", work)
    course.teach(model, [*labelling.judged_posts("posts", work)], FIRST_EPOCHS, 1, work)


def own_labels(model: Student, posts: list[Post], cutter: Cutter) -> list[labelling.Judged]:
    return [(post, mood.softmax(0), tags.softmax(1)) for post, mood, tags in distil.judge(model, posts, cutter)]


def doubtful(judged: list[labelling.Judged], count: int) -> list[labelling.Judged]:
    """Leans to the posts that the student is unsure of. Others come too, since it can be sure and wrong."""
    doubt = 1 - torch.stack([mood for _, mood, _ in judged]).amax(1)
    return [judged[i] for i in doubt.multinomial(count, generator=torch.Generator().manual_seed(0)).tolist()]


def second(model: Student, course: Course, work: Path) -> None:
    """This teacher knows only sentiment. The student's own labels keep its entities, and what it learned before."""
    trained = course.teacher_for(teacher.sentiment_only(course.folder, random.Random(1)), work)
    unused = course.posts[FIRST_POSTS:-HELD_OUT]
    cut = fragments.cut(course.posts[:-HELD_OUT], CANDIDATES_PER_FRAGMENT * SECOND_FRAGMENTS, random.Random(0))
    examples: list[Example] = [*own_labels(model, course.posts[:REHEARSED_POSTS], course.cutter)]
    for name, candidates, count in (("posts", unused, SECOND_POSTS), ("fragments", cut, SECOND_FRAGMENTS)):
        chosen = doubtful(own_labels(model, candidates, course.cutter), count)
        labelling.label_posts(trained, [post for post, _, _ in chosen], name, work)
        examples += [
            (post, mood, tags)
            for (post, mood, _), (_, _, tags) in zip(labelling.judged_posts(name, work), chosen, strict=True)
        ]
    course.teach(model, examples, SECOND_EPOCHS, SECOND_PACE, work)
