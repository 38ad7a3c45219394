"""The small, closed classes of English words that give a sentence its shape."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
