"""Sets a report with typst. The template is given the text as data, so no word of it is ever read as markup."""

import json
import re
import shutil
from pathlib import Path
from typing import Any, Literal

import typst

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.reports.jobs.fonts import MISSING, Fonts

# A chart with many bars is drawn in parts, which takes time. The charts of one report share this many.
MAX_PARTS = 32
# A picture cannot go on to the next page of the document that it is put in.
MAX_PARTS_OF_A_PICTURE = 2


def run(
    report: dict[str, Any], charts: list[dict[str, Any]], font_folder: str, format: Literal["pdf", "png"]
) -> list[str]:
    """Leaves `out/file`, and returns the signs that no font has. A PNG shows the first chart alone."""
    fonts = Fonts(font_folder)
    report = fonts.make_printable(_with_doubts(report, charts))
    charts = fonts.make_printable(charts)
    language = _language_of(json.dumps([report, charts], ensure_ascii=False))
    cjk = "Noto Sans CJK " + {"ja": "JP", "ko": "KR"}.get(language, "SC")
    max_parts = MAX_PARTS_OF_A_PICTURE
    if format == "pdf" and charts:
        max_parts = max(MAX_PARTS // len(charts), max_parts)
    drawings = [_draw(chart, str(place), cjk, max_parts) for place, chart in enumerate(charts)]
    lacking = ""
    if fonts.missing:
        lacking = _("%(box)s stands for a sign that the fonts lack.", box=MISSING)
    facts = {"language": language, "font": cjk, "lacking": lacking, "is_picture": format == "png", "drawings": drawings}
    Path("report.json").write_text(json.dumps(report | facts))
    shutil.copy(Path(__file__).with_name("report.typ"), "report.typ")
    try:
        folders = typst.Fonts(include_system_fonts=False, font_paths=[*{str(path.parent) for path in fonts.paths}])
        # As PDF/A, typst fails on a sign that it has no font for. Otherwise it says nothing.
        options: dict[str, Any] = {"ppi": 200} if format == "png" else {"pdf_standards": ["a-2b"]}
        typst.compile("report.typ", "out/file", font_paths=folders, format=format, **options)
    except typst.TypstError as error:
        raise Invalid(_("The report could not be set (%(cause)s).", cause=error.message)) from None
    return list(fonts.missing)


def _draw(chart: dict[str, Any], stem: str, cjk_font: str, max_parts: int) -> list[str]:
    # These take a second to import, which a report without charts is spared.
    from glassdesk.core.charts import Chart
    from glassdesk.features.reports.jobs import plot

    files = plot.draw(Chart(**chart), stem, max_parts)
    for path in map(Path, files):
        path.write_text(path.read_text("utf-8").replace("'Noto Sans CJK JP'", f"'{cjk_font}'"), "utf-8")
    return files


def _with_doubts(report: dict[str, Any], charts: list[dict[str, Any]]) -> dict[str, Any]:
    """Puts a warning at the top of the report, if there are doubts on it or on its charts."""
    doubts = list(report.get("doubts", []))
    for chart in charts:
        doubts += chart.get("doubts", [])
    if not doubts:
        return report
    warning = {"type": "doubts", "title": _("These figures may be wrong"), "items": list(dict.fromkeys(doubts))}
    return report | {"children": [warning, *report["children"]]}


def _language_of(text: str) -> str:
    """Returns the text's language, which decides the forms of the letters that Chinese and Japanese share."""
    scripts = {"ja": "[\u3041-\u30fa]", "ko": "[\uac00-\ud7af]", "zh": "[\u4e00-\u9fff]"}
    return next((language for language, letters in scripts.items() if re.search(letters, text)), "en")
