"""A dozen keyword patterns: one attempt per kind of action, judged by the words around its first mention."""

import re

from benchmarks.postmortems.scoring import Attempt

CONTEXT_CHARACTERS = 250

_ACTIONS = {
    "rollback": r"roll(?:ed|ing|s)? ?back|revert",
    "restart": r"restart|reboot",
    "scale": r"scal(?:ed|ing) (?:up|out)|increas(?:ed|ing) the",
    "failover": r"fail(?:ed|ing)? ?over",
    "config_change": r"(?:chang|updat)ed the (?:\w+ )?(?:config|setting)|disabled",
    "fix_forward": r"hotfix|patched|fix (?:is |was )?(?:deployed|applied|merged)|deployed a fix",
    "shed_load": r"rate.?limit|throttl|blocked|banned",
    "free_resources": r"cleaned up|freed|purged|deleted",
    "replace_node": r"cordon|drain|replaced",
    "rotate_credentials": r"rotated|renewed",
    "restore_data": r"restored? from",
    "kill_workload": r"killed|cancell?ed",
}
_OUTCOMES = {
    "temporary": r"temporar|briefly|again|came back",
    "failed": r"did(?: not|n't)|does(?: not|n't)|no effect|still|persist|fail",
}


def extract(text: str) -> list[Attempt]:
    attempts = []
    for action, pattern in _ACTIONS.items():
        if found := re.search(pattern, text, re.I):
            context = text[found.end() : found.end() + CONTEXT_CHARACTERS]
            outcomes = (outcome for outcome, words in _OUTCOMES.items() if re.search(words, context, re.I))
            attempts.append(Attempt(action, next(outcomes, "success")))
    return attempts
