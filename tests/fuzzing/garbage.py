"""Sound input with a few parts spoiled, which gets much further into the product than noise does.

`FUZZ_SEED` and `FUZZ_SCALE` make these tests try other cases, and that many times more.
"""

import copy
import os

from hypothesis import HealthCheck, Phase, given, seed, settings

SEED = int(os.environ.get("FUZZ_SEED", "0"))
SCALE = int(os.environ.get("FUZZ_SCALE", "1"))

NUMBERS = (
    0,
    -1,
    1,
    0.5,
    1e-320,
    2**31,
    2**63,
    -(2**63) - 1,
    10**400,
    1e30,
    1e308,
    float("inf"),
    float("nan"),
)
TIMES = (
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "1970-01-01T00:00:00+14:00", "1970-01-01"),
    *(
        "2200-12-31T23:59:59-12:00",
        "2026-02-30",
        "2026-03-29 02:30",
        "2026-W53-7",
        "24:00",
        "99:99",
        "23:59 PST",
    ),
)
TEXTS = (
    *("", " ", "\x00", "a\x00b", "\ud800", "\n", "a\r\nb", "\u2028", "\u202e", "İßſ", "٣", "²", "①", "😀"),
    *(
        ".",
        "..",
        "/",
        "%",
        "%s",
        "%00",
        "{0}",
        "{{x}}",
        "\\",
        "'",
        '"',
        "`",
        "<b>",
        "*",
        "=1",
        "a=b",
        "[",
        ",",
    ),
    *("null", "true", "on", "1e999", "-0", "1.234,5", "9" * 5_000, "5 min", "200%", "password=hunter2"),
    *("00000000-0000-0000-0000-000000000000", "rollback", "success", "temporary", "resolved", "INC-1042"),
    *(letter * length for letter in "aﷺ" for length in (64, 200, 500, 2_000)),
    # Too varied to compress, which matters to an index.
    "".join(chr(0x20000 + n * 7_919 % 40_000) for n in range(500)),
    "word " * 3_000,
    *TIMES,
    *map(str, NUMBERS),
)


def _nested(depth):
    return [{"a": _nested(depth - 2)}] if depth > 0 else 1


VALUES = (None, True, False, [], {}, [None], [[]], [{}], {"": ""}, {"\x00": "\ud800"}, _nested(60), *NUMBERS)


def fuzzed(*strategies, cases):
    def decorate(test):
        chosen = settings(
            max_examples=cases * SCALE,
            derandomize=False,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        return seed(SEED)(chosen(given(*strategies)(test)))

    return decorate


def spoiled(data, random):
    """A copy of a JSON value. No name in it is new unless it is one of `TEXTS`."""
    root = [copy.deepcopy(data)]
    for _ in range(random.choice((1, 1, 2, 3))):
        holder, key = random.choice(list(_places(root)))
        way = random.random()
        if way < 0.55:
            holder[key] = random.choice(TEXTS)
        elif way < 0.85 or holder is root:
            holder[key] = copy.deepcopy(random.choice(VALUES))
        elif isinstance(holder, list):
            holder.append(copy.deepcopy(holder[key]))
        elif way < 0.92:
            del holder[key]
        else:
            holder[random.choice(TEXTS)] = holder.pop(key)
    return root[0]


def spoiled_bytes(content, random):
    for _ in range(random.choice((1, 1, 2, 5))):
        start, other = (random.randrange(len(content) + 1) for _ in range(2))
        piece = random.choice(
            (
                b"",
                random.randbytes(1),
                content[other : other + random.randrange(200)],
                random.choice(TEXTS).encode(errors="surrogatepass"),
            )
        )
        content = content[:start] + piece + content[start + random.choice((0, 1, len(piece), 8)) :]
    return content


def _places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])
