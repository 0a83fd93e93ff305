"""A number or a date as its Excel format shows it: 0.15 under `0%` is `15%`.

A format that is not understood here, such as a fraction, gives the cell's plain value.
"""

import datetime
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from exchange.tables.rows import Formatted, as_text

Moment = datetime.date | datetime.time | datetime.timedelta
Token = tuple[bool, str]  # whether it is literal text, and its text

LONGEST_FORMAT = 255  # as in Excel
# Excel shows these in the order that the reader's own computer is set to.
_LOCAL_DATE = re.compile(r"mm-dd-yy$|m/d/yy h:mm$|\[\$-(F[48]00|x-sys)", re.IGNORECASE)
_TOKEN = re.compile(
    r'"(?P<text>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|[_*].'
    r"|(?P<code>\[(?:h+|m+|s+|[<>=][^\]]*)\]|general|am/pm|y+|m+|d+|h+|s+|e[+-]|[^\[])|\[[^\]]*\]",
    re.IGNORECASE,
)
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


def shown_number(value: float, code: str) -> str:
    sections = _sections(code)
    place = 1 if value < 0 else 2 if value == 0 else 0
    place = place if place < len(sections) else 0
    text = _number(abs(Decimal(f"{value:.15g}")), sections[place]) if sections else None
    if not text:
        return as_text(value)
    return Formatted.of(f"-{text}" if value < 0 and not place else text, value)


def shown_moment(value: Moment, code: str) -> str:
    sections = [] if _LOCAL_DATE.match(code) else _sections(code)
    text = _moment(value, sections[0]) if sections else None
    return text or str(value).removesuffix(" 00:00:00")


@lru_cache(maxsize=256)
def _sections(code: str) -> list[list[Token]]:
    """The parts for positive numbers, negative ones and zero, without colours and padding."""
    if len(code) > LONGEST_FORMAT or re.search(r"\[[<>=]", code) or code.lower() == "general":
        return []
    sections: list[list[Token]] = [[]]
    for match in _TOKEN.finditer(code):
        if match["code"] == ";":
            sections.append([])
        elif match.lastgroup:
            sections[-1].append((match.lastgroup != "code", match[match.lastgroup]))
    return sections


def _number(value: Decimal, tokens: list[Token]) -> str | None:
    codes = "".join(text for literal, text in tokens if not literal).lower()
    if re.search(r"[/@]|e[+-]", codes):
        return None
    if "general" in codes:
        plain = as_text(float(value))
        return "".join(plain if text.lower() == "general" else text for _, text in tokens).strip()
    whole, _, fraction = re.sub(r"[^0#?.,]", "", codes).partition(".")
    pattern = whole + fraction
    thousands = len(pattern) - len(pattern.rstrip(","))  # a comma at the end divides by 1,000
    decimals = len(fraction.replace(",", "").replace(".", ""))
    scaled = value.scaleb(2 * codes.count("%") - 3 * thousands)
    rounded = scaled.quantize(Decimal(1).scaleb(-decimals), context=_EXACT)
    before, _, after = f"{rounded:f}".partition(".")
    before = before.lstrip("0").zfill(whole.count("0"))
    if "," in whole.rstrip(","):
        before = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", before)
    return _fill(tokens, before, after.rstrip("0").ljust(fraction.count("0"), "0"))


def _fill(tokens: list[Token], before: str, after: str) -> str:
    """Put the digits in the format's placeholders. Extra digits go in the first placeholder."""
    places = [at for at, (literal, text) in enumerate(tokens) if not literal and text in "0#?"]
    point = tokens.index((False, ".")) if (False, ".") in tokens else len(tokens)
    parts = ["" if token == (False, ",") else token[1] for token in tokens]
    left = [at for at in places if at < point]
    for at in reversed(left[1:]):
        before, parts[at] = before[:-1], before[-1:]
    if left:
        parts[left[0]] = before
    elif places:
        parts[point] = f"{before}."
    for number, at in enumerate(places[len(left) :]):
        parts[at] = after[number : number + 1]
    return "".join(parts).strip()


def _moment(value: Moment, tokens: list[Token]) -> str | None:
    fields = _fields(value, twelve_hours=any(text.lower() == "am/pm" for _, text in tokens))
    codes = {
        at: text.lower()
        for at, (literal, text) in enumerate(tokens)
        if not literal and text[0].lower() in "ymdhsabeg0["
    }
    parts, around = [text for _, text in tokens], ["", *codes.values(), ""]
    for number, (at, code) in enumerate(codes.items()):
        # `m` is the month, except after hours or before seconds.
        if code in ("m", "mm") and ("h" in around[number] or "s" in around[number + 2]):
            code = code.replace("m", "n")
        if code not in fields:
            return None
        parts[at] = fields[code]
    return "".join(parts).strip()


def _fields(value: Moment, *, twelve_hours: bool) -> dict[str, str]:
    numbers: dict[str, int] = {}
    fields: dict[str, str] = {}
    if isinstance(value, datetime.timedelta):
        if (seconds := round(value.total_seconds())) < 0:
            return {}
        numbers = {"n": seconds // 60 % 60, "s": seconds % 60}
        for letter, unit in {"h": 3600, "m": 60, "s": 1}.items():
            total = seconds // unit
            fields |= {f"[{letter}]": str(total), f"[{letter * 2}]": f"{total:02}"}
    if isinstance(value, datetime.date):
        month, day = _MONTHS.split()[value.month - 1], _DAYS.split()[value.weekday()]
        numbers |= {"m": value.month, "d": value.day}
        fields |= {"yy": f"{value.year % 100:02}", "yyyy": str(value.year)}
        fields |= {"mmm": month[:3], "mmmm": month, "ddd": day[:3], "dddd": day}
    if isinstance(value, datetime.datetime | datetime.time):
        hour = (value.hour % 12 or 12) if twelve_hours else value.hour
        numbers |= {"h": hour, "n": value.minute, "s": value.second}
        fields["am/pm"] = "AM" if value.hour < 12 else "PM"
    for letter, number in numbers.items():
        fields |= {letter: str(number), letter * 2: f"{number:02}"}
    return fields
