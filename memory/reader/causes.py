"""The cause, the chain from it to the symptoms, and the change that set it off."""

import re

from memory.reader import tags
from memory.reader.attempts import Attempt
from memory.reader.document import Document, Sentence
from memory.reader.english import BE, DETERMINERS, HAVE, PREPOSITIONS, SUBORDINATORS, word_set
from memory.reader.events import Event, log_in, onset_of
from memory.reader.sections import Role
from memory.reader.signals import News, find_signals

MAX_CAUSE_WORDS = 12
MAX_CHAIN_STEPS = 6
MAX_SENTENCES = 60
OPENING_SENTENCES = 6

_NAMES_CAUSE = re.compile(
    r"\b(?:(?:causes?|culprit|trigger|(?:underlying|real|actual) (?:issue|problem)|(?:origin|source)(?= of))"
    r"(?: (?:of|for) [\w -]{1,40}?)?(?: (?:was|is|were|turned out to be|proved to be|has been)|:)"
    r"(?: (?:actually|was|ultimately|(?:found|determined) to be|identified as|due to|traced to|that))*"
    r"|(?:caused|triggered|brought on) by|(?:trac(?:ed|ing)|tracked|attribut(?:ed|able))(?: [\w-]+){0,3}? to"
    r"|(?:stemm(?:ed|ing)|result(?:ed|ing)|arose) from|(?:came|boiled) down to"
    r"|(?:was|is|were) (?:due to|(?:the|a) result of)|this (?:happened|occurred|was) because)(?: |$)",
    re.I,
)
_GIVES_REASON = re.compile(
    r"\b(?:due to|owing to|because(?: of)?|as a (?:result|consequence) of|after(?= (?:an?|its) )) ", re.I
)
_HAS_EFFECT = re.compile(
    r",? (?:which |that )?(?:caus(?:ed|ing)|led to|leading to|result(?:ed|ing) in|triggered|broke|overwhelmed"
    r"|overloaded"
    r"|exhausted|saturated|flooded|filled|corrupted|destroyed|prevented|took down|brought down)\b(?! by)"
)
_LEAD_IN = re.compile(
    r"(?:[\w; ]{1,16}: )?(?:(?:On|At|During|Following|After|Between|From|Around|For|In)\b.{0,70}, |Today )?"
    r"(?:(?:We|They|Engineers) (?:\w+ ){1,3}that )?"
)
_EXPLAINS = re.compile(
    r"\b(?:caus\w+|due to|because|result(?:ed|ing)|led to|leading to|culprit|identified|found|determined|owing"
    r"|result of|traced|attribut\w+|stemm\w+|down to|underlying|origin|trigger\w*)\b",
    re.I,
)
_GUESSED = re.compile(
    r"\b(?:unknown|unclear|suspect\w*|initially|might|may|whether|thought|if|possibl[ey])\b|\?", re.I
)
_DOUBTED = re.compile(rf"{_GUESSED.pattern}|\bnot\b|n't", re.I)
_PHRASE_END = re.compile(
    r"[,;:()!]|\.(?: |$)| [-–—] | (?:which|that|who|when|where|causing|resulting|leading|so|but|and|&|\+) "
)
_NO_CAUSE = word_set(
    "that this it we still not unknown unclear identified found two three several following combination these "
    "they there i what describe"
)
_OFTEN_AN_EFFECT = ("cpu saturated", "traffic spike", "replication lag")
_TOO_VAGUE = word_set("bug bugs issue issues problem error errors change factors like")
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


def cause(document: Document, sentences: list[Sentence], observed: list[str]) -> str:
    """What the document calls the cause, a well-known cause that it explains with, or the reason it opens with."""
    for sentence in sentences:
        named = _NAMES_CAUSE.search(sentence.words)
        is_sure = named and not _DOUBTED.search(sentence.words[: named.end()])
        if named and is_sure and (phrase := _phrase(sentence.words[named.end() :])):
            return phrase
    telling = [one.words for one in sentences if one.role not in (Role.TIMELINE, Role.LESSONS)]
    if known := tags.tags_in(telling, "cause"):
        return known[0]
    deliberate = [one.words for one in document.prose(Role.CAUSE, Role.TRIGGER) if not one.heading]
    summary = [one.words for one in document.prose(Role.SUMMARY, Role.HEADER, Role.OTHER) if not one.logged]
    openings = [document.title.rpartition(" - ")[2], *deliberate[:1], *summary[:OPENING_SENTENCES]]
    if reason := next(filter(None, map(_reason, openings)), ""):
        return reason
    if deliberate and (first := _phrase(_without_lead_in(deliberate[0]))):
        return first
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


def _reason(words: str) -> str:
    """The X of "it failed because of X" and of "X brought it down"."""
    if _GUESSED.search(words):
        return ""
    words = re.sub(r" ?\([^()]*\)", "", words)
    if given := _GIVES_REASON.search(words):
        news = {one.news for one in find_signals(words[: given.start()])}
        explains_trouble = news == {News.TROUBLE} or (not given.start() and given[0] != "After ")
        reason = words[given.end() :]
        return next(iter(tags.tags_in([reason], "cause")), _phrase(reason)) if explains_trouble else ""
    effect = _HAS_EFFECT.search(words)
    subject = _without_lead_in(words[: effect.start()]) if effect else ""
    # "The pods restarted, which caused alerts" names an effect. A cause is news: "a bad rule caused it".
    return _phrase(subject) if re.match(r"(?i)an? ", subject) else ""


def _without_lead_in(words: str) -> str:
    return _LEAD_IN.sub("", words, count=1)


def _phrase(text: str) -> str:
    """A well-known cause, or else the first clause if it is short and can be understood by itself."""
    clause = _PHRASE_END.split(text)[0]
    if known := tags.tags_in([clause], "cause"):
        return known[0]
    words = clause.replace('"', "").split()
    while words and words[0].lower() in DETERMINERS - {"that", "this", "these", "several"}:
        words = words[1:]
    was_long = len(words) > MAX_CAUSE_WORDS
    while len(words) > MAX_CAUSE_WORDS:
        words = words[: max((at for at, word in enumerate(words) if word in PREPOSITIONS), default=0)]
    # Cutting "the script used to deploy it" short leaves a verb dangling.
    words = words[:-1] if was_long and words and words[-1].endswith("ed") else words
    words = words[:-1] if words and words[-1] in PREPOSITIONS else words
    if len(words) < 2 or (len(words) < 3 and words[-1] in _TOO_VAGUE) or _GUESSED.search(clause):
        return ""
    if words[0].lower() in _NO_CAUSE | SUBORDINATORS or words[-1] in PREPOSITIONS | DETERMINERS | BE | HAVE:
        return ""
    phrase = " ".join(words)
    return phrase if len(phrase) <= 100 else ""
