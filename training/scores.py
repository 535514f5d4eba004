"""The measures on which models are chosen."""

from collections.abc import Sequence

from data import LABELS


def macro_recall(wanted: Sequence[int | None], got: Sequence[int]) -> float:
    pairs = list(zip(wanted, got, strict=True))
    recalls = [pairs.count((label, label)) / wanted.count(label) for label in range(len(LABELS))]
    return 100 * sum(recalls) / len(recalls)


def spans(tags: Sequence[int]) -> set[tuple[int, int, int]]:
    found: list[tuple[int, int, int]] = []
    for i, tag in enumerate(tags):
        if tag == 0:
            continue
        kind = (tag - 1) // 2
        if tag % 2 == 0 and found and found[-1][1] == i:
            found[-1] = (found[-1][0], i + 1, found[-1][2])
        else:
            found.append((i, i + 1, kind))
    return set(found)


def entity_f1(wanted: Sequence[Sequence[int]], got: Sequence[Sequence[int]]) -> float:
    pairs = [(spans(w), spans(g)) for w, g in zip(wanted, got, strict=True)]
    return 200 * sum(len(w & g) for w, g in pairs) / sum(len(w) + len(g) for w, g in pairs)
