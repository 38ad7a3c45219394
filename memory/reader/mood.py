"""Whether a verb reports a deed, or only proposes, denies, explains or describes one."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from itertools import takewhile

from memory.reader.document import Sentence
from memory.reader.english import (
    ADVERBS,
    BE,
    DETERMINERS,
    JOINS,
    PEOPLE,
    PREPOSITIONS,
    SUBORDINATORS,
    word_set,
)
from memory.reader.lexicon import Form, Verb
from memory.reader.sections import Role

_PROPOSED = re.compile(
    r"\b(?:should|would|could|might|may|must|will|shall|can|\w+'ll|\w+'d|let's|if|unless|whether|in case|going to"
    r"|plan(?:s|ning)?(?! was)|planned to|propos\w+|suggest\w*|consider\w*|discuss\w*|debat\w+|recommend\w*|want\w*"
    r"|needs?|intend\w*|idea|options?|maybe|perhaps|todo|action item|ask(?:s|ed)?|prepar\w+|how to|ways? to"
    r"|requires?|whenever|normally|usually|typically|designed to|supposed to|think\w* (?:about|of)|work(?:ing|s)? on"
    r"|ruled? out|decided? against|wait\w* for|^had (?:we|i|they|the)|thought (?:about|of)|tempt\w+|talk\w* about)\b"
)
_DENIED = re.compile(
    r"(?:\bnot|n't|\bnever|\bno|\bwithout|\binstead of|\brather than|\bbefore|\bavoid\w*)(?: \w+){0,2}$"
)
_THWARTED = re.compile(
    r"\b(?:(?:unable|not able|failed|impossible|not possible) to|could(?: not|n't)|cannot|can't)(?: be)?$"
)
_CARRIED_OUT = re.compile(
    r"\b(?:tr(?:y|ies|ied|ying)|attempt(?:s|ed|ing)?|decid(?:e|es|ed)|decision(?: \w+){0,2}|chose|opt(?:ed|s)|had"
    r"|beg[ia]ns?|start(?:s|ed)?|proceed(?:s|ed)?|(?:we|i|team|engineers?) (?:\w+ )?able|managed|forced|went on"
    r"|continued|agreed?s?|elected|attempts? (?:was|were) made|efforts?|moved|rushed|scrambled|resorted|needed"
    r"|(?:fix|solution|mitigation|workaround|step|response|action|repair|move|approach|instinct|reaction|resort"
    r"|thing we \w+) was) to$"
)
_VEHICLE = re.compile(
    r"\b(?:pr|mr|pull request|change|patch|commit|script|command|rule|filter)\b.{0,40}\bto$"
)
_VEHICLE_NOUN = re.compile(r"\b(?:pr|mr|pull request|change|patch|commit|fix)$")
_CARRIED_OUT_EARLIER = re.compile(r"\b(?:decided?|had|tried|was|chose|able|proceeded) to \w+")
_STARTED = re.compile(r"(?:initiat|perform|trigger|complet|attempt|execut|start|finish)(?:ed|es|s|ing)")
_BEFORE_GERUND = word_set(
    "by after upon tried try tries trying attempted began begin begins started start starts finished am we're "
    "i'm are is included involved up included continue continued continues was were through resorted"
)
_DONE_TO_NOUN = re.compile(
    r"\b(?:perform|initiat|start|beg[aiu]n|complet|finish|deploy|appl[yi]|merg|attempt|tr[yi]|trigger|issu(?:ed|ing)"
    r"|did|done|execut|roll(?:ed|ing) out|push|ran\b|made|forc|succe|fail|help|fixed|resolved|cleared|restored"
    r"|had no|after|following|in progress|underway|does|took|work(?:ed|s)|kick|carried|land|bought|brought"
    r"|conduct|coordinat|proceed|undert[ao]|necessitat|put in|in place|mitigated|stopped|solved|went (?:out|live))"
)
_NOUN_VERBS = word_set(
    "restart reboot rollback revert failover switchover hotfix redeploy restore downgrade roll fail resize "
    "scaleup scaleout increase upgrade rotation powercycle power-cycle backfill reindex vacuum recycle purge "
    "flush cleanup "
    "bounce resync reset ban prune renew"
)
_OPENERS = word_set("rolling manual full emergency rollout second third another more")
_ARTICLES = word_set("a an the another")
_AFTER_NOUN = BE | word_set(
    "of has had did didn't does complete completed completes finished started starts initiated failed fails "
    "attempt succeeded begins deployed merged pr applied done"
)
_MACHINERY = re.compile(r"auto-?scal\w+|kernel|kubelet|watchdog|liveness|kubernetes|systemd")
_BY_ITSELF = re.compile(
    r"\b(?:automatic(?:ally)?|itself|themselves|kept|keeps?|repeatedly|constantly|continuously"
    rf"|spontaneously|unexpectedly|oom\S*|times|loop|{_MACHINERY.pattern})\b"
)


_OBSERVED = re.compile(
    r"\b(?:notic|not(?:e|ing)|reveal|report|show|realis|realiz|discover|found|find|determin|observ|remember|learn"
    r"|suspect|believ|identif|indicat|saw|see|assum|turn\w+ out|explain|mean)\w* (?:that|why|how)\b(?: \S+){0,9}$"
    r"|\bbecause(?: \S+){0,6}$|\b(?:that|which|had been)(?: (?:was|were|is|are|had|has|have|been))*$"
)
_A_THING = re.compile(
    r"(?:\b(?:it|which|that)|\b(?:users?|customers?|clients)(?: \w+ to)?|^this"
    r"|(?<!\bin )(?<!\bat )(?<!\bon )(?<!\bof )(?<!after )\b(?:the|an?|our|this"
    r"|its)(?: \S+){1,3}(?<! they))$"
)
_REPORTED = re.compile(
    r"\b(?:identified|found|noticed|observed|discovered|determined|reali[sz]ed) that\b[^,;]*$"
)
_PURPOSE = re.compile(r"\b(?:to (?:try|attempt)|in an (?:attempt|effort)|in order) to$|(?<!had )\bto be$")
_IN_GENERAL = re.compile(
    r"(?:(?!and |but |so |which |that |to |as |since )[\w'./-]+ ){1,6}"
    r"(?:would|could have|might|may|will|should|takes|can|(?:is|was)(?: not|n't) an option)\b"
)
_BROKE_AND = re.compile(r"\b(?:crashed|panicked|died) and(?: then)?$")
_THE_CURE = re.compile(
    r"^what\b|\b(?:fix|solution|mitigation|workaround|remedy|step|attempt|move|response)\b"
)
_BEFELL = re.compile(r"\b(?:gets?|getting|(?:were|was|are) being|has|have|had)$")


class Mood(Enum):
    DONE = auto()
    TERSE = auto()
    """A bare verb in a log: "restart the proxy"."""
    THWARTED = auto()
    OBSERVED = auto()
    """Something that responders found had happened, or that a thing did rather than a person."""
    AUTOMATIC = auto()


@dataclass(frozen=True, slots=True)
class Use:
    """How a verb stands in its sentence."""

    index: int
    verb: Verb
    as_noun: bool
    is_passive: bool
    has_object: bool


def is_noun(words: list[str], index: int, last: int, form: Form) -> bool:
    if form not in (Form.BASE, Form.PRESENT):
        return form == Form.NOUN
    before = words[max(0, index - 2) : index]
    follows_determiner = bool(before) and (
        before[-1] in DETERMINERS
        or before[-1] in PREPOSITIONS - {"to"}
        or before[-1] in ("after", "following", "rolling", "manual", "full", "emergency", "multiple", "more")
        or (before[0] in ("a", "an", "the") and before[-1] not in JOINS | {"to"} and form == Form.BASE)
        or bool(_STARTED.fullmatch(before[-1]))
    )
    is_modified = words[index] in _NOUN_VERBS and any(
        word in _ARTICLES for word in words[max(0, index - 3) : index]
    )
    has_object = any(word not in JOINS | PREPOSITIONS for word in words[last + 1 : last + 2])
    return (follows_determiner or (is_modified and not has_object and before[-1] != "to")) or any(
        word in _AFTER_NOUN for word in words[last + 1 : last + 2]
    )


def is_proposed(lead: str) -> bool:
    """Whether the words that lead up to a remedy only propose it, or deny it."""
    clause = re.split(r"[,;]", lead[-100:].lower())[-1].strip()
    return bool(_PROPOSED.search(clause) or _DENIED.search(clause))


def mood_of(sentence: Sentence, words: list[str], use: Use) -> Mood | None:
    """None when nothing was done."""
    clause = _clause_before(words, use.index)
    lead = " ".join(word for word in clause if word not in ADVERBS)
    if not lead and _BROKE_AND.search(" ".join(words[max(0, use.index - 3) : use.index])):
        return Mood.AUTOMATIC
    if _THWARTED.search(lead):
        return Mood.THWARTED if PEOPLE.search(lead) or use.verb.lemma in _NOUN_VERBS else None
    if _DENIED.search(lead) or _PURPOSE.search(lead) or _is_only_talk(sentence, words, use):
        return None
    mood = _noun_mood(sentence, words, use) if use.as_noun else _verb_mood(sentence, words, lead, use)
    following = " ".join(words[use.index + 1 : use.index + 5])
    if mood is None or PEOPLE.search(" ".join(clause[-5:])) or "manually" in following:
        return mood
    subject = clause or (words[max(0, use.index - 8) : use.index] if use.verb.form == Form.GERUND else [])
    if use.is_passive and subject and not _MACHINERY.fullmatch(subject[-1]):
        # In "autoscaling was disabled", the machinery is what was acted on.
        subject = [word for word in subject if not _MACHINERY.fullmatch(word)]
    if _BY_ITSELF.search(" ".join([*subject, following])):
        return Mood.AUTOMATIC
    return Mood.OBSERVED if _OBSERVED.search(lead) or _is_a_things_doing(words, lead, use) else mood


def _is_only_talk(sentence: Sentence, words: list[str], use: Use) -> bool:
    if _PROPOSED.search(_governing(words, use.index, use.verb)):
        return True
    following = words[use.index : use.index + 6]
    if (use.as_noun or use.verb.form == Form.GERUND) and _IN_GENERAL.match(
        " ".join(words[use.index : use.index + 10])
    ):
        return True
    is_conditional = use.verb.form == Form.BASE and "if" in following and "see" not in following
    return is_conditional or (sentence.words.endswith("?") and use.verb.form != Form.PAST)


def _is_a_things_doing(words: list[str], lead: str, use: Use) -> bool:
    """As in "the job deleted the index", "the pod has restarted" and "it was killed by the supervisor"."""
    if use.verb.lemma == "stop" and "".join(words[use.index + 1 : use.index + 2]).endswith("ing"):
        return True
    if use.verb.form == Form.GERUND or use.as_noun or lead.endswith(" was to"):
        return False
    if use.is_passive:
        if _REPORTED.search(" ".join(words[max(0, use.index - 14) : use.index])):
            return True
        agent = " ".join(words[use.index + 1 : use.index + 6])
        if _BEFELL.search(lead) or (re.match(r"by (?:the|an?) ", agent) and not PEOPLE.search(agent)):
            return True
        is_elliptical = "and" in words[max(0, use.index - 5) : use.index]
        if is_elliptical or lead.rpartition(" ")[2] in BE:
            return False
    return bool(_A_THING.search(lead))


def _noun_mood(sentence: Sentence, words: list[str], use: Use) -> Mood | None:
    nearby = " ".join(words[max(0, use.index - 6) : use.index + 12])
    if use.verb.lemma not in _NOUN_VERBS:
        # "The removal of the rule was carried out", but not "a replacement was ordered".
        is_a_noun = use.verb.form == Form.NOUN or use.verb.lemma == "deploy"
        if not is_a_noun or words[use.index + 1 : use.index + 2] != ["of"]:
            return None
    opens_entry = sentence.logged and all(
        word in JOINS or word in _OPENERS for word in words[max(0, use.index - 1) : use.index]
    )
    fills_cell = sentence.logged and "|" in words[use.index + 1 : use.index + 7] and use.index < 5
    is_named = " was " in nearby and _THE_CURE.search(nearby.partition(" was ")[0])
    return Mood.DONE if opens_entry or fills_cell or is_named or _DONE_TO_NOUN.search(nearby) else None


def _verb_mood(sentence: Sentence, words: list[str], lead: str, use: Use) -> Mood | None:
    previous, form = lead.rpartition(" ")[2], use.verb.form
    if previous == "to":
        if _CARRIED_OUT.search(lead):
            return Mood.DONE
        return (
            Mood.TERSE
            if _VEHICLE.search(lead) and (sentence.logged or sentence.role == Role.RESPONSE)
            else None
        )
    if previous in DETERMINERS - {"this", "that", "all"}:
        return None
    if form == Form.PAST:
        # In "the nodes added at noon were drained", only the second verb is an event.
        rest = takewhile(
            lambda word: word not in JOINS and word not in SUBORDINATORS, words[use.index + 1 :][:10]
        )
        only_describes = (
            use.is_passive and previous not in BE and not PEOPLE.search(lead) and not BE.isdisjoint(rest)
        )
        return None if previous in PREPOSITIONS or only_describes else Mood.DONE
    if form == Form.GERUND:
        if previous in ("was", "were") and not (PEOPLE.search(lead) or _THE_CURE.search(lead)):
            return None
        if previous in ("is", "are", "start", "starts", "started", "began") and not PEOPLE.search(lead):
            is_whole = use.has_object or use.verb.particle
            return Mood.TERSE if is_whole and (sentence.logged or lead == previous) else None
        if sentence.logged and use.has_object and PEOPLE.search(lead) and len(lead.split()) <= 2:
            return Mood.TERSE
        return Mood.DONE if not previous or previous in _BEFORE_GERUND or _VEHICLE_NOUN.search(lead) else None
    if not previous and _CARRIED_OUT_EARLIER.search(" ".join(words[max(0, use.index - 20) : use.index])):
        return Mood.DONE
    is_report = sentence.logged or (
        sentence.role == Role.RESPONSE and sentence.listed and use.verb.lemma in _NOUN_VERBS
    )
    stands_alone = not previous or use.verb.particle or use.verb.lemma in _NOUN_VERBS
    return Mood.TERSE if is_report and (use.has_object or stands_alone) and len(lead.split()) <= 5 else None


def _clause_before(words: list[str], index: int) -> list[str]:
    first = index
    while first > 0 and index - first < 14 and words[first - 1] not in JOINS:
        first -= 1
    return words[first:index]


def _governing(words: list[str], index: int, verb: Verb) -> str:
    """In "we should drain and restart", the second verb is as much a proposal as the first."""
    clause = _clause_before(words, index)
    if verb.form != Form.PAST and all(word in ADVERBS for word in clause):
        return " ".join(words[max(0, index - 16) : index])
    return " ".join(clause)
