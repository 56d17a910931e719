"""Finds the fonts of reports and charts. They come with Glassdesk, so a report looks the same on every machine."""

import unicodedata
from pathlib import Path
from typing import Any

import matplotlib
from fontTools.ttLib import TTFont
from noto_cjk_sans_otc import FONT_PATH

CJK = Path(str(FONT_PATH))
MISSING = "\u25a1"


class Fonts:
    def __init__(self, folder: str) -> None:
        """Reads the fonts that come with Glassdesk, and those that an admin keeps in `folder`."""
        plain = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
        added = [path for path in Path(folder).glob("*") if path.suffix.lower() in (".ttf", ".otf", ".ttc")]
        self.paths = [CJK, plain, *added]
        self.missing: dict[str, None] = {}
        self._known = {code for path in self.paths for code in TTFont(path, fontNumber=0, lazy=True).getBestCmap()}

    def make_printable(self, value: Any) -> Any:
        """Returns a JSON value with a box in place of each sign that no font has."""
        if isinstance(value, dict):
            return {name: inner if name == "url" else self.make_printable(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return list(map(self.make_printable, value))
        if isinstance(value, str):
            return "".join(map(self._replace_sign, unicodedata.normalize("NFC", value)))
        return value

    def _replace_sign(self, sign: str) -> str:
        if unicodedata.category(sign) in ("Cc", "Cs") or "\ufe00" <= sign <= "\ufe0f":
            return {"\n": "\n", "\t": "    "}.get(sign, "")
        if ord(sign) in self._known:
            return sign
        self.missing[sign] = None
        return MISSING
