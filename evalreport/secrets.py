"""Keeps secrets out of results and messages: logins and signatures in URLs, and values whose names give them away."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache, partial
from urllib.parse import quote

MASK = "***"

# Patterns that few runs need stay text, and are compiled on first use.
_START = r"(?:://|(?:(?<=tp)|(?<=tps)|(?<=s3)):/(?!/))"  # pathlib drops one of the two slashes
_INSIDE = rf"(?:(?!{_START}|\?[\w.%-]+=).)"  # of one URL, before its query
# A password may hold any character, so it runs to the last "@": before the query if it can. A port is none.
_PASSWORD = (
    rf"(?P<kept>{_START}[^\s/:?\"]{{0,256}}:)(?!\d{{1,5}}(?:[/\"')\s]|\?\w+=)|//|:\w+://)"
    rf"(?P<secret>{_INSIDE}+(?=@)|(?:(?!{_START}).)+(?=@))"
)
# Other schemes put a container or a user there; on the web it is a token.
_TOKEN = r"(?i)(?P<kept>https?://?)(?P<secret>[^\s/:?\"']{1,2048})(?=@[^\s/@]*(?:[/\s]|$))"
# A space ends a URL in running text, unless a query shows that it went on.
_QUERY = (
    rf"(?P<kept>{_START}(?:(?:(?!{_START})[^\s?\"'])*\?|{_INSIDE}*\?(?=[\w.%-]+=)))"
    r"(?P<secret>(?:\$\{\w+\}|[^\s\"'}])+(?<![,.:;)\]]))"
)
_SIGNED = (
    r"(?i)(?:sig|token|key|secret|pass|pw|auth|cred|code|jwt|sas|mac|session|ticket)[\w.-]{0,40}=|[\w%+/-]{24}|^[^=]+$"
)
# As in a connection string, a command line, a printed dict or a header. "Key: value" may be prose, so it needs a digit.
_ASSIGNED = re.compile(
    r"(?P<kept>(?<![\w.-])(?P<flag>--)?(?P<name>[\w.-]{2,80})"
    r"(?: ?= ?|[\"']: ?|: (?=\S{8})(?=[^\s\d]{0,80}\d)|(?(flag) (?!-)|(?!)))(?P<quote>[\"'])?|\bBearer (?=\S{16}))"
    r"(?=(?P<secret>(?(quote)[^\"'\n]{1,4096}|(?:\{[^}\n]{1,256}\}|\$\{\w+\}|[^\s\"';,&)}]){1,4096})))"
)
# Oracle's user/password@host has the shape of org/model@main, so the host or a word before it must give it away.
_LOGIN = r"(?<![\w.@-])[a-z][\w$#]{0,127}/)(?P<secret>\"[^\"\n]{1,128}\"|[^\s/\"',]{1,128})"
_HOST = (
    r"(?:tcps?:)?//|\(description|[\w.-]{1,256}:\d{2,5}\b|\d{1,3}(?:\.\d{1,3}){3}|localhost"
    r"|(?!\S{0,256}\.(?:[ct]sv|txt|jsonl?|parquet|arrow|feather|xlsx|np[yz]|ya?ml))[a-z][\w-]{0,63}\.[a-z]"
)
_DATABASE = r"(?<![a-z])(?:oracle|sqlplus|userid|dsn|db|database|conn|connect|connection|login)(?![a-z])"
_LOGIN_AT_HOST = rf"(?i)(?P<kept>(?<!/){_LOGIN}(?=@(?:{_HOST}))"
_NAMED_LOGIN = rf"(?i)(?P<kept>{_DATABASE}[^\n/]{{0,24}}?(?://)?{_LOGIN}(?=@[a-z][\w-])"
_VARIABLES = re.compile(r"(&?([\w-]+=)?\$\{\w+\})+")

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_NAME = re.compile(
    r"(?:password|passwd|passphrase|secret|token|credentials?|authorization|signature|(?:api|access)keys?"
    r"|secret key base|web ?hook(?: url)?"
    r"|\b(?:key|api keys|pass|pwd?|auth|sig|sas|pat|cookie))(?: value| id| b)?$"
)
# A tokenizer's special tokens, a table's keys, and prices.
_HARMLESS_NAME = re.compile(
    r"\b(?:(?:bos|eos|pad|unk|sep|cls|mask|start|stop|end|special|max|min|per|first|next) token|token id"
    r"|(?:sort|partition|primary|foreign|join|group|cache|object|public|id|label|target|text|input|output|metric"
    r"|score|data|file|project|s) key|(?:forward|backward|first|second|single|multi) pass|model signature)\b"
)
_NO_SECRET = re.compile(r"\s*(?:true|false|yes|no|none|null|value|[\d.]{0,3}|\*\*\*\W?)\s*", re.I)

# Any variable may find its way into a fact or a server's answer, but a short value may be a common word.
_SHORTEST_USED, _SHORTEST_OTHER = 4, 12
_used_variables: set[str] = set()


def note_variable(name: str) -> None:
    """A config takes text from this environment variable."""
    _used_variables.add(name)


def is_secret(name: str, value: str) -> bool:
    """Whether a fact or a variable is one. `api_key` and `DB_PASSWORD` are; `max_tokens` and `tokenizer` are not."""
    if "@" in value and (login := re.search(_NAMED_LOGIN, f"{' '.join(_WORDS.findall(name))} {value}")):
        return login["secret"] != MASK and not _VARIABLES.fullmatch(login["secret"])
    return _names_a_secret(name) and not _NO_SECRET.fullmatch(value) and not _VARIABLES.fullmatch(value)


@lru_cache(4096)
def _names_a_secret(name: str) -> bool:
    words = " ".join(_WORDS.findall(name)).lower()
    return name != "PWD" and bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.search(words)


def secret_values() -> list[str]:
    """Of the environment's variables, also as a URL would spell them. The longest first, as it may hold another."""
    values = [
        value
        for name in filter(_names_a_secret, os.environ)
        if is_secret(name, value := os.environ[name].strip())
        and len(value) >= (_SHORTEST_USED if name in _used_variables else _SHORTEST_OTHER)
    ]
    spellings = {*values, *(quote(value, safe="", errors="replace") for value in values)}
    return sorted(spellings, key=len, reverse=True)


def mask_secrets(text: str, *, every_query: bool = False, values: Iterable[str] | None = None) -> str:
    """The text with each secret replaced by ***. A bare `${NAME}` gives nothing away and stays.

    A link keeps a query such as `?page=2`. In the address of an input, `every_query` may be what opens it.
    `values` saves a caller with many texts from looking up the `secret_values` for each.
    """
    for value in secret_values() if values is None else values:
        if value.lower() in text.lower():  # a key's value may have been recased
            is_word = value.isalpha() and len(value) < 6
            text = re.sub(rf"(?<![a-z]){value}(?![a-z])" if is_word else re.escape(value), MASK, text, flags=re.I)
    if ":/" in text:
        text = re.sub(_TOKEN, _mask, re.sub(_PASSWORD, _mask, text))
        text = re.sub(_QUERY, partial(_mask_query, every_query), text)
    if "@" in text and "/" in text:
        text = re.sub(_NAMED_LOGIN, _mask, re.sub(_LOGIN_AT_HOST, _mask, text))
    return _without_assigned(text)


def _mask(found: re.Match[str]) -> str:
    return found[0] if _VARIABLES.fullmatch(found["secret"]) else found["kept"] + MASK


def _mask_query(every_query: bool, found: re.Match[str]) -> str:
    return _mask(found) if every_query or re.search(_SIGNED, found["secret"]) else found[0]


def _without_assigned(text: str) -> str:
    """A value is only looked ahead at, since a harmless one may hold an assignment itself."""
    kept, done = [], 0
    for found in _ASSIGNED.finditer(text):
        if found.end() > done and is_secret(found["name"] or "token", found["secret"]):
            kept.append(text[done : found.end()])
            done = found.end("secret")
    return MASK.join([*kept, text[done:]])
