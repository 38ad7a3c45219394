"""Text to the terms that keyword recall matches on."""

import re
import threading
import zlib
from functools import lru_cache

import snowballstemmer

TERM_SPACE = 2**31
MAX_WORD_CHARACTERS = 40

_WORD = re.compile(r"[^\W_]+")
_LINK = re.compile(r"https?://\S+")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after again all also an and any are as at be been before being but by can could did do does
        for from had has have he her his how i if in into is it its just me my of on or our s she so some t than
        that the their them then there these they this those to too us very was we were what when where which
        while who why will with would you your""",
    )
)
_stemmer = snowballstemmer.stemmer("english")
_stemmer_lock = threading.Lock()


def terms(text: str) -> list[int]:
    """Stems as numbers, so that an index needs no shared vocabulary and holds no text."""
    words = _WORD.findall(_LINK.sub(" ", text).casefold())
    return [_term(word[:MAX_WORD_CHARACTERS]) for word in words if word not in _STOP_WORDS]


@lru_cache(maxsize=200_000)
def _term(word: str) -> int:
    # The stemmer keeps the word that it is working on in itself.
    with _stemmer_lock:
        stem: str = _stemmer.stemWord(word)
    return zlib.crc32(stem.encode()) % TERM_SPACE
