"""What a sentence is about: a ridge classifier over words and word pairs, trained on sentences.tsv.

Training takes a twentieth of a second, so no weights are stored. It uses no embedding model,
so a document reads the same on every installation.
"""

import re
from collections import Counter
from functools import cache
from itertools import pairwise

import numpy as np

from memory.reader.lexicon import rows

RIDGE = 1.0
SHARPNESS = 7.0
STEM_LETTERS = 5


def classify(sentence: str) -> dict[str, float]:
    """The share of belief in each kind: remedy, cause, symptom, system, inquiry, plan, talk, setback, recovery."""
    return _classifier().classify(sentence)


class _Classifier:
    def __init__(self, labels: list[str], sentences: list[str]) -> None:
        self.kinds = sorted(set(labels))
        seen = Counter(term for sentence in sentences for term in _terms(sentence))
        self.columns = {term: column for column, term in enumerate(sorted(seen))}
        self.rarity = np.log(len(sentences) / np.array([seen[term] for term in self.columns])) + 1
        features = np.zeros((len(sentences), len(self.columns)))
        for row, sentence in enumerate(sentences):
            columns, values = self._features(sentence)
            features[row, columns] = values
        truth = np.array([[label == kind for kind in self.kinds] for label in labels], dtype=float)
        likeness = features @ features.T + RIDGE * np.eye(len(sentences))
        self.weights = features.T @ np.linalg.solve(likeness, truth - truth.mean(axis=0))

    def classify(self, sentence: str) -> dict[str, float]:
        columns, values = self._features(sentence)
        odds = np.exp(SHARPNESS * values @ self.weights[columns])
        return dict(zip(self.kinds, (odds / odds.sum()).tolist(), strict=True))

    def _features(self, sentence: str) -> tuple[list[int], np.ndarray]:
        columns = sorted(self.columns[term] for term in _terms(sentence) if term in self.columns)
        values = self.rarity[columns]
        return columns, values / np.linalg.norm(values)


@cache
def _classifier() -> _Classifier:
    examples = rows("sentences.tsv")
    return _Classifier([label for label, _ in examples], [sentence for _, sentence in examples])


def _terms(sentence: str) -> set[str]:
    words = ["^", *re.findall(r"[a-z']+|\?", sentence.lower())]
    return {*words, *(word[:STEM_LETTERS] + "~" for word in words), *map(" ".join, pairwise(words))}
