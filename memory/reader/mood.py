"""Whether a verb reports a deed, or only proposes, denies, explains or describes one."""

import re
from enum import Enum, auto

from memory.reader.document import Sentence
from memory.reader.english import word_set
from memory.reader.lexicon import Form, Verb
from memory.reader.sections import Role

BE = word_set("is are was were be been being got gets get")
ADVERBS = word_set(
    "also then again now just first later finally eventually manually quickly immediately temporarily "
    "successfully subsequently fully partially both already still even once twice too soon therefore "
    "forcibly forcefully gradually completely entirely promptly initially briefly simply instead"
)
DETERMINERS = word_set("a an the this that these those our its their my all some each any another several")
PREPOSITIONS = word_set(
    "of to from in on at by for with without via into onto across over under during through about per "
    "within due than"
)
_JOINS = word_set(", ; : ( ) | – — - -- -> and then so but")

_PROPOSED = re.compile(
    r"\b(?:should|would|could|might|may|must|will|shall|can|\w+'ll|\w+'d|let's|if|unless|whether|in case|going to"
    r"|plan(?:s|ning)?(?! was)|planned to|propos\w+|suggest\w*|consider\w*|discuss\w*|debat\w+|recommend\w*|want\w*"
    r"|needs?|intend\w*|idea|options?|maybe|perhaps|todo|action item|ask(?:s|ed)?|prepar\w+|how to|ways? to"
    r"|requires?|whenever|normally|usually|typically|designed to|supposed to|think\w* (?:about|of)|work(?:ing|s)? on"
    r"|ruled? out|decided? against|wait\w* for)\b"
)
_DENIED = re.compile(
    r"(?:\bnot|n't|\bnever|\bno|\bwithout|\binstead of|\brather than|\bbefore|\bavoid\w*)(?: \w+){0,2}$"
)
_THWARTED = re.compile(
    r"\b(?:(?:unable|not able|failed|impossible|not possible) to|(?:could(?: not|n't)|cannot|can't)(?: be)?)$"
)
_CARRIED_OUT = re.compile(
    r"\b(?:tr(?:y|ies|ied|ying)|attempt(?:s|ed|ing)?|decid(?:e|es|ed)|decision(?: \w+){0,2}|chose|opt(?:ed|s)|had"
    r"|beg[ia]ns?|start(?:s|ed)?|proceed(?:s|ed)?|able|managed|forced|went on|agreed?s?|elected"
    r"|(?:fix|solution|mitigation|workaround|step|response|action) was) to$"
)
_VEHICLE = re.compile(r"\b(?:pr|mr|pull request|change|patch|commit|script|command)\b.{0,40}\bto$")
_BEFORE_GERUND = word_set(
    "by after upon tried try tries trying attempted began begin begins started start starts finished am we're "
    "i'm are is included involved up"
)
_DONE_TO_NOUN = re.compile(
    r"\b(?:perform|initiat|start|beg[aiu]n|complet|finish|deploy|appl[yi]|merg|attempt|tr[yi]|trigger|issu(?:ed|ing)"
    r"|did|done|execut|roll(?:ed|ing) out|push|ran\b|made|forc|succe|fail|help|fixed|resolved|cleared|restored"
    r"|had no|after|following|in progress|underway|took|work(?:ed|s)|kick|carried|land|bought|brought)"
)
_NOUN_VERBS = word_set(
    "restart reboot rollback revert failover switchover hotfix redeploy restore downgrade roll fail resize "
    "cleanup scaleup powercycle power-cycle backfill reindex vacuum"
)
_AFTER_NOUN = BE | word_set(
    "of has had did didn't does complete completed completes finished started starts initiated failed fails "
    "attempt succeeded begins deployed merged pr applied done"
)
_BY_ITSELF = re.compile(
    r"\b(?:automatic(?:ally)?|auto-?scal\w+|itself|themselves|kept|keeps?|repeatedly|constantly|continuously"
    r"|spontaneously|unexpectedly|oom\S*|kernel|kubelet|watchdog|liveness)\b"
)
_PEOPLE = re.compile(r"\b(?:we|i|engineers?|team|on-?call|sres?|operators?|responders?|staff|ops|manually)\b")


class Mood(Enum):
    DONE = auto()
    TERSE = auto()
    """A bare verb in a log: "restart the proxy"."""
    THWARTED = auto()
    AUTOMATIC = auto()


def is_noun(words: list[str], index: int, last: int, form: Form) -> bool:
    if form not in (Form.BASE, Form.PRESENT):
        return False
    before = words[max(0, index - 2) : index]
    follows_determiner = bool(before) and (
        before[-1] in DETERMINERS
        or before[-1] in PREPOSITIONS - {"to"}
        or before[-1] in ("after", "following", "rolling", "manual", "full", "emergency")
        or (before[0] in ("a", "an") and before[-1] not in _JOINS and form == Form.BASE)
    )
    return follows_determiner or any(word in _AFTER_NOUN for word in words[last + 1 : last + 2])


def mood_of(
    sentence: Sentence, words: list[str], index: int, verb: Verb, *, as_noun: bool, has_object: bool
) -> Mood | None:
    """None when nothing was done."""
    clause = _clause_before(words, index)
    lead = " ".join(word for word in clause if word not in ADVERBS)
    if _THWARTED.search(lead):
        return Mood.THWARTED if verb.senses[0].strength == 3 or _PEOPLE.search(lead) else None
    if _DENIED.search(lead) or _PROPOSED.search(_governing(words, index, verb)):
        return None
    if sentence.words.endswith("?") and not sentence.logged:
        return None
    if as_noun:
        is_done = verb.lemma in _NOUN_VERBS and _DONE_TO_NOUN.search(
            " ".join(words[max(0, index - 6) : index + 9])
        )
        mood = Mood.DONE if is_done else None
    else:
        mood = _verb_mood(sentence, lead, verb.form, has_object)
    nearby = " ".join([*clause, *words[index + 1 : index + 3]])
    return Mood.AUTOMATIC if mood and _BY_ITSELF.search(nearby) and not _PEOPLE.search(nearby) else mood


def _verb_mood(sentence: Sentence, lead: str, form: Form, has_object: bool) -> Mood | None:
    previous = lead.rpartition(" ")[2]
    if previous == "to":
        if _CARRIED_OUT.search(lead):
            return Mood.DONE
        return Mood.TERSE if sentence.logged and _VEHICLE.search(lead) else None
    if previous in DETERMINERS - {"this", "that", "all"}:
        return None
    if form == Form.PAST:
        return None if previous in PREPOSITIONS else Mood.DONE
    if form == Form.GERUND:
        if previous in ("is", "are", "start", "starts", "started", "began") and not _PEOPLE.search(lead):
            return Mood.TERSE if has_object and sentence.logged else None
        return Mood.DONE if not previous or previous in _BEFORE_GERUND else None
    is_report = sentence.logged or (sentence.role == Role.RESPONSE and sentence.listed)
    return Mood.TERSE if is_report and (has_object or not previous) and len(lead.split()) <= 4 else None


def _clause_before(words: list[str], index: int) -> list[str]:
    first = index
    while first > 0 and index - first < 14 and words[first - 1] not in _JOINS:
        first -= 1
    return words[first:index]


def _governing(words: list[str], index: int, verb: Verb) -> str:
    """In "we should drain and restart", the second verb is as much a proposal as the first."""
    clause = _clause_before(words, index)
    if verb.form != Form.PAST and all(word in ADVERBS for word in clause):
        return " ".join(words[max(0, index - 16) : index])
    return " ".join(clause)
