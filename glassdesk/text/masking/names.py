"""Tells by a field's name whether its value is a secret. Case, spaces, dashes and underscores do not count."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

# A name that ends in one of these holds a secret, as DB_PASSWORD does.
ENDINGS = (
    *("password", "passwords", "password_hash", "passwd", "passphrase", "passwort", "密码", "パスワード"),
    *("secret", "secret_key", "secret_key_base", "api_key", "access_key", "private_key", "signing_key"),
    *("account_key", "master_key"),
    *("encryption_key", "access_token", "api_token", "auth_token", "bearer_token", "refresh_token", "session_token"),
    *("cvv", "cvv2", "cvc"),
)
# These last words also have ordinary meanings: a coin, a boarding pass, the working directory, a manager's consent.
DOUBTFUL_WORDS = ("token", "pass", "pwd", "authorization")
# These may follow the name, as in DB_PASSWORD_PROD, and so may a number or a remark in brackets.
QUALIFIER = r"(?:[ _.-]?(?:[0-9]{1,2}|prod|production|staging|dev|test|old|new|value|\([^()\n]{1,20}\))){0,2}"

# Such a token is a place in a list or a record's version, which the model must be able to hand back.
_NO_CREDENTIAL = frozenset(
    {"page", "paging", "pagination", "next", "previous", "prev", "continuation", "continue", "cursor", "resume"}
    | {"start", "skip", "scroll", "offset", "delta", "sync", "version", "change", "idempotency", "per", "boarding"}
)
# A name that begins so is a question about secrets, or a count of them.
_ABOUT = frozenset({"is", "has", "n", "num", "count"})
_IDENTIFYING = frozenset(
    {"id", "uuid", "key", "sku", "code", "number", "name", "username", "user", "login", "email", "path", "uri", "file"}
)
_LABELS = frozenset({"name", "key", "field", "setting", "variable", "parameter", "property", "option"})
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Za-z]+")
_QUALIFIED = re.compile(rf"(?i){QUALIFIER}\Z")
_ANSWERS = frozenset({"yes", "no", "true", "false", "null", "none", "on", "off", "required"})
_SYMBOL = re.compile(r"(?=.*[A-Z])[A-Za-z0-9 .-]+")
_COIN_ADDRESS = re.compile(r"0x[0-9a-fA-F]{40}")
# No word or symbol looks like this.
_CREDENTIAL = re.compile(
    r"\A(?:Bearer|Basic|Token) "
    r"|[^\s/]{16}"
    r"|[a-z][-_]*[0-9]|[a-z][-_][a-z]"
    r"|(?=\S{0,8}[0-9])[^\s/]{9}"
)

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


def looks_like_credential(value: str) -> bool:
    return _CREDENTIAL.search(value[:200]) is not None


def is_value(name: str) -> bool:
    """Tells whether another field says what such a field holds, as `option_name` does for `option_value`."""
    return name[-5:].lower() == "value" and words_of(name[-100:])[-1] == "value"


def is_label(name: str) -> bool:
    """Tells whether such a field may hold the name of a setting, as `option_name` does."""
    return not _LABELS.isdisjoint(words_of(name[-100:])[-1:])


class Names:
    """These are Glassdesk's own names of secrets, with those that an admin has added or exempted."""

    def __init__(self, masked: Iterable[str], exempt: Iterable[str]) -> None:
        self._added = {normalise(name) for name in masked} - {""}
        self._exempt = {normalise(name) for name in exempt}
        self._endings = tuple(normalise(name) for name in ENDINGS)
        self.secrecy = lru_cache(maxsize=4096)(self._secrecy)

    @property
    def pattern(self) -> str:
        """This matches the end of every name that may hold a secret, in a syntax that DuckDB reads too."""
        ours = [name.replace("_", "[ _.-]?") for name in (*ENDINGS, *DOUBTFUL_WORDS)]
        added = ["[ _.-]?".join(map(re.escape, name)) for name in sorted(self._added)]
        return "|".join(sorted(ours + added, key=len, reverse=True))

    @property
    def stems(self) -> set[str]:
        """Every name that may hold a secret has one of these in it.

        For an admin's name it is only the first letter, since a separator may stand between any two.
        """
        ours = {name.rpartition("_")[2] for name in (*ENDINGS, *DOUBTFUL_WORDS)}
        return ours | {name[0] for name in self._added}

    def is_added(self, name: str) -> bool:
        return normalise(name) in self._added

    def is_exempt(self, name: str) -> bool:
        return bool(self._exempt) and normalise(name) in self._exempt

    def may_hold_secret(self, name: str) -> bool:
        """Tells whether a field of this name holds a secret, or does with some values. Only the name's end counts."""
        return self.secrecy(name[-100:]) != "plain"

    def holds_secret(self, name: str, value: str, in_table: bool = False) -> bool:
        secrecy = self.secrecy(name[-100:])
        if secrecy == "plain":
            return False
        if self.is_added(name):
            return True
        if value[:10].lower() in _ANSWERS:
            return False
        if secrecy == "secret":
            return True
        if _COIN_ADDRESS.fullmatch(value):
            return False
        if looks_like_credential(value):
            return True
        # Among many rows, or under another name, `bitcoin` and 12 are data. A lone token may be as weak as that.
        is_lone_token = not in_table and name.lower().endswith("token")
        return is_lone_token and not _SYMBOL.fullmatch(value)

    def _secrecy(self, name: str) -> Secrecy:
        if self.is_added(name):
            return "secret"
        if normalise(name) in self._exempt:
            return "plain"
        name = _QUALIFIED.sub("", name.strip())
        bare = normalise(name)
        words = words_of(name)
        if not words or words[0] in _ABOUT or "with" in words[1:] or len(name.split()) > 4:
            return "plain"
        if bare.endswith(self._endings) or name.endswith("_PASS") or (words[-1] == "pwd" and name != "PWD"):
            return "secret"
        is_doubtful = words[-1] in DOUBTFUL_WORDS or bare.endswith("token")
        if is_doubtful and _NO_CREDENTIAL.isdisjoint(words) and "pagetoken" not in bare and name != "PWD":
            return "doubtful"
        return "plain"
