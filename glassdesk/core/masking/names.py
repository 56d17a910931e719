"""Tells by a field's name whether its value is a secret. Case, spaces, dashes and underscores do not count."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

# A name that ends in one of these holds a secret, as DB_PASSWORD does.
ENDINGS = (
    *("password", "passwords", "password_hash", "passwd", "passphrase", "passwort", "密码", "パスワード"),
    *("secret", "secret_key", "secret_key_base", "api_key", "access_key", "private_key", "signing_key"),
    *("encryption_key", "access_token", "api_token", "auth_token", "bearer_token", "refresh_token", "session_token"),
    *("cvv", "cvv2", "cvc"),
)
WHOLE_NAMES = ("authorization", "proxy_authorization", "id_token")
# These last words also have ordinary meanings: a coin, a boarding pass, the working directory.
DOUBTFUL_WORDS = ("token", "pass", "pwd")

# Such a token is a place in a list or a record's version, which the model must be able to hand back.
_NO_CREDENTIAL = frozenset(
    {"page", "paging", "pagination", "next", "previous", "prev", "continuation", "continue", "cursor", "resume"}
    | {"start", "skip", "scroll", "offset", "delta", "sync", "version", "change", "idempotency", "per"}
)
_IDENTIFYING = frozenset(
    {"id", "uuid", "key", "sku", "code", "number", "name", "username", "user", "login", "email", "path", "uri", "file"}
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Za-z]+")
_SYMBOL = re.compile(r"(?=.*[A-Z])[A-Z0-9.]{2,6}")
_PLAIN_WORDS = re.compile(r"[^\W\d_]{1,12}(?: [^\W\d_]{1,12}){0,2}")
_SMALL_NUMBER = re.compile(r"[0-9]{1,7}")

Secrecy = Literal["secret", "doubtful", "plain"]


def normalise(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name.lower())


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """Splits `nextPageToken` and `NEXT_PAGE_TOKEN` alike."""
    return tuple(word.lower() for word in _WORD.findall(name))


def is_identifying(name: str) -> bool:
    """Tells whether such a field may say which record this is."""
    words = words_of(name[-100:])
    return bool(words) and words[-1] in _IDENTIFYING


class Names:
    """Our own names of secrets, with those that an admin has added or exempted."""

    def __init__(self, masked: Iterable[str], exempt: Iterable[str]) -> None:
        self._added = {normalise(name) for name in masked} - {""}
        self._exempt = {normalise(name) for name in exempt}
        self._whole = {normalise(name) for name in WHOLE_NAMES}
        self._endings = tuple(normalise(name) for name in ENDINGS)
        self.secrecy = lru_cache(maxsize=4096)(self._secrecy)

    @property
    def pattern(self) -> str:
        """This matches the end of every name that may hold a secret, in a syntax that DuckDB reads too."""
        ours = [name.replace("_", "[ _.-]?") for name in (*ENDINGS, *WHOLE_NAMES, *DOUBTFUL_WORDS)]
        added = ["[ _.-]?".join(map(re.escape, name)) for name in sorted(self._added)]
        return "|".join(sorted(ours + added, key=len, reverse=True))

    @property
    def stems(self) -> set[str]:
        """Every name that may hold a secret has one of these in it. Of an admin's name, any part may stand apart."""
        ours = {name.rpartition("_")[2] for name in (*ENDINGS, *WHOLE_NAMES, *DOUBTFUL_WORDS)}
        return ours | {name[0] for name in self._added}

    def is_exempt(self, name: str) -> bool:
        return bool(self._exempt) and normalise(name) in self._exempt

    def holds_secret(self, name: str, value: str, in_table: bool = False) -> bool:
        secrecy = self.secrecy(name[-100:])
        if secrecy == "doubtful":
            return not _is_ordinary(value, in_table)
        return secrecy == "secret"

    def _secrecy(self, name: str) -> Secrecy:
        bare, words = normalise(name), words_of(name)
        if bare in self._added:
            return "secret"
        if not words or bare in self._exempt or words[0] in ("is", "has"):
            return "plain"
        if bare in self._whole or bare.rstrip("0123456789").endswith(self._endings):
            return "secret"
        if bare.endswith("token") and _NO_CREDENTIAL.isdisjoint(words) and "pagetoken" not in bare:
            return "doubtful"
        if words[-1] == "pwd" or name.endswith("_PASS"):
            return "doubtful" if name == "PWD" else "secret"
        return "plain"


def _is_ordinary(value: str, in_table: bool) -> bool:
    """Tells whether a value is a symbol, a word or a path, which no credential is: BTC, Shiba Inu, /home/kim."""
    if _SYMBOL.fullmatch(value) or (value.startswith("/") and value.count("/") > 1):
        return True
    if in_table:
        return bool(_PLAIN_WORDS.fullmatch(value) or _SMALL_NUMBER.fullmatch(value))
    return bool(_PLAIN_WORDS.fullmatch(value)) and not value.islower()
