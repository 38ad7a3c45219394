"""The cause, the chain from it to the symptoms, and the change that set it off."""

import re

from memory.reader import tags
from memory.reader.attempts import Attempt
from memory.reader.document import Document, Sentence
from memory.reader.english import BE, DETERMINERS, HAVE, PREPOSITIONS, word_set
from memory.reader.events import Event, log_in, onset_of
from memory.reader.sections import Role

MAX_CAUSE_WORDS = 9
MAX_CHAIN_STEPS = 6
MAX_SENTENCES = 60

_NAMES_CAUSE = re.compile(
    r"\b(?:(?:root |underlying |ultimate |primary |direct )?causes?(?: of [\w -]{1,40}?)?(?: (?:was|is|were)|:)"
    r"(?: (?:actually|found to be|identified as|due to|traced to))*|(?:caused|triggered) by|(?:traced"
    r"|attributed) (?:back )?to"
    r"|(?:was|is|were) (?:due to|(?:the|a) result of))(?: |$)",
    re.I,
)
_EXPLAINS = re.compile(
    r"\b(?:caus\w+|due to|because|result(?:ed|ing)|led to|leading to|culprit|identified|found|determined)\b",
    re.I,
)
_DOUBTED = re.compile(
    r"\b(?:not|unknown|unclear|suspect\w*|initially|might|may|whether|thought|if)\b|n't|\?", re.I
)
_PHRASE_END = re.compile(
    r"[,;:(!]|\.(?: |$)| [-–—] | (?:which|that|who|when|where|causing|resulting|leading|so|but|and|&|\+) "
)
_NO_CAUSE = word_set(
    "that this it we still not unknown unclear identified found two three several following combination"
)
_OFTEN_AN_EFFECT = ("cpu saturated", "traffic spike", "replication lag")
_TOO_VAGUE = word_set("bug bugs issue issues problem error change factors")
_CHANGES = {
    "release": r"\b(?:deploy(?:ed|s|ment of|\b)|releas(?:ed|e of)|(?:new|a) release|rolled out|rollout|shipped"
    r"|(?:pr|mr|pull request|commit|change)"
    r"(?: \S+){0,2} merged|merged)",
    "upgrade": r"\bupgrad(?:e|ed|es|ing)\b",
    "configuration change": r"\b(?:config\w*|setting|flag|rule|policy)(?: \S+){0,3} (?:chang|updat|enabl|appli|push)\w+"
    r"|\b(?:chang|updat|enabl)\w+(?: \S+){0,3} (?:config\w*|setting|flag|rule|policy)\b|\bterraform apply",
}
_CHANGE_PATTERNS = {kind: re.compile(pattern, re.I) for kind, pattern in _CHANGES.items()}
_SETS_OFF = re.compile(
    r"\b(?:caus\w+|trigger\w+|introduc\w+|broke|includ\w+|contain\w+|after|following|result\w+|led to)\b",
    re.I,
)
_BLAMELESS = re.compile(
    r"\b(?:unrelated|fix\w*|revert\w*|roll\w* ?back|no|not|should|will|would|suspect\w*)\b|n't|\?", re.I
)
_VERSION = re.compile(
    r"(?<![\w.])(?:v\d[\w.-]{0,30}\w|(?<=version )\d[\w.-]{0,30}\w|\d{1,4}\.\d{1,4}\.\d{1,4}(?!\.?\d))"
)


def explanations(document: Document) -> list[Sentence]:
    """The sentences that say why it happened, the most deliberate first."""
    elsewhere = document.prose(
        Role.SUMMARY, Role.HEADER, Role.RESPONSE, Role.OTHER, Role.LESSONS, Role.TIMELINE
    )
    explaining = [one for one in elsewhere if _EXPLAINS.search(one.words) and not _DOUBTED.search(one.words)]
    deliberate = [one for one in document.prose(Role.CAUSE, Role.TRIGGER) if not one.heading]
    return [*deliberate[:MAX_SENTENCES], *explaining[:MAX_SENTENCES]]


def cause(sentences: list[Sentence], observed: list[str]) -> str:
    """The document's own name for the cause, or else the well-known cause that it explains with."""
    for sentence in sentences:
        if (named := _NAMES_CAUSE.search(sentence.words)) and not _DOUBTED.search(
            sentence.words[: named.end()]
        ):
            rest = sentence.words[named.end() :]
            if phrase := next(iter(tags.tags_in([_PHRASE_END.split(rest)[0]], "cause")), _noun_phrase(rest)):
                return phrase
    telling = [one.words for one in sentences if one.role not in (Role.TIMELINE, Role.LESSONS)]
    if known := tags.tags_in(telling, "cause"):
        return known[0]
    known = tags.tags_in(observed, "cause")
    return known[0] if len(known) == 1 and known[0] not in _OFTEN_AN_EFFECT else ""


def chain(change: str, root: str, sentences: list[Sentence], symptoms: list[str]) -> list[str]:
    if not root:
        return []
    between = tags.tags_in((one.words for one in sentences if one.role != Role.TIMELINE), "cause")
    steps = list(dict.fromkeys(filter(None, [change, root, *between[:3], *symptoms[:1]])))
    return steps[:MAX_CHAIN_STEPS] if len(steps) > 1 else []


def triggering_change(accounts: list[list[Event]], attempts: list[Attempt]) -> tuple[str, Sentence] | None:
    """The kind of change, and the sentence that tells of it."""
    remedies = {id(attempt.sentence) for attempt in attempts}
    log = log_in(accounts)
    candidates = [
        *(event.sentence for event in reversed(log[: onset_of(log)])),
        *(event.sentence for account in accounts for event in account if _blames_a_change(event.sentence)),
    ]
    for sentence in candidates:
        kind = next(
            (kind for kind, pattern in _CHANGE_PATTERNS.items() if pattern.search(sentence.words)), ""
        )
        if (
            kind
            and id(sentence) not in remedies
            and not sentence.heading
            and not _BLAMELESS.search(sentence.words)
        ):
            return kind, sentence
    return None


def version_in(words: str) -> str:
    """In "from v1.2 to v1.3", the one that went out is the last."""
    return next(reversed(_VERSION.findall(words)), "")


def _blames_a_change(sentence: Sentence) -> bool:
    is_explaining = (
        sentence.role in (Role.CAUSE, Role.SUMMARY, Role.HEADER, Role.OTHER) and not sentence.logged
    )
    return sentence.role == Role.TRIGGER or (is_explaining and bool(_SETS_OFF.search(sentence.words)))


def _noun_phrase(text: str) -> str:
    words = _PHRASE_END.split(text)[0].replace('"', "").split()
    while words and words[0].lower() in DETERMINERS - {"that", "this", "several"}:
        words = words[1:]
    while len(words) > MAX_CAUSE_WORDS:
        words = words[: max((at for at, word in enumerate(words) if word in PREPOSITIONS), default=0)]
    words = words[:-1] if len(words) > 2 and words[-1].endswith("ed") and words[-2] != "being" else words
    if len(words) < 3 and set(words[-1:]) <= _TOO_VAGUE:
        return ""
    is_a_clause = any(word in (BE | HAVE) - {"being"} for word in words)
    if (
        len(words) < 2
        or is_a_clause
        or words[0].lower() in _NO_CAUSE
        or words[-1] in PREPOSITIONS | DETERMINERS
    ):
        return ""
    phrase = " ".join(words)
    return phrase if len(phrase) <= 100 else ""
