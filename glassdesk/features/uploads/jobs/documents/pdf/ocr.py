"""Reads the words in the picture of a page, with the models that come in RapidOCR's own package."""

import math
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

from glassdesk.features.uploads.jobs.documents.pdf.words import Box, Word

INSTALL_COMMAND = 'pip install "rapidocr>=3.10,<3.11"'
# A page is drawn so many pixels long, which for A4 is about 150 to the inch.
PAGE_PIXELS = 1750

# RapidOCR fetches a model unless it is given the file.
_MODELS = {
    "Det.model_path": "PP-OCRv6_det_small.onnx",
    "Cls.model_path": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
    "Rec.model_path": "PP-OCRv6_rec_small.onnx",
}


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def read_scan(pdf_page: Any) -> tuple[list[Word], Box]:
    """Returns the words and the box of the page, both turned so that the lines are level."""
    scale = min(PAGE_PIXELS / max(pdf_page.get_size()), 3)
    picture = pdf_page.render(scale=scale).to_pil()
    found = _load_engine()(picture)
    if found.txts and _is_sideways(found.boxes):
        picture = picture.rotate(90, expand=True)
        found = _load_engine()(picture)
    if found.txts and _is_upside_down(picture, found.boxes):
        picture = picture.rotate(180)
        found = _load_engine()(picture)
    page_box = Box(0, 0, picture.width / scale, picture.height / scale)
    if not found.txts:
        return [], page_box
    outlines = (found.boxes / scale).tolist()
    slant = _measure_slant(outlines)
    return [_level(outline, slant, text) for outline, text in zip(outlines, found.txts, strict=True)], page_box


@cache
def _load_engine() -> Any:
    import rapidocr

    folder = Path(rapidocr.__file__).parent / "models"
    models = {setting: str(folder / name) for setting, name in _MODELS.items()}
    return rapidocr.RapidOCR(params={**models, "Global.log_level": "critical", "Global.use_cls": False})


def _is_sideways(outlines: Any) -> bool:
    widths, heights = (outlines.max(axis=1) - outlines.min(axis=1)).sum(axis=0)
    return bool(heights > widths)


def _is_upside_down(picture: Any, outlines: Any) -> bool:
    """Lets the longest lines vote. Judged one by one, a short figure such as 69 may be turned over."""
    import numpy

    boxes = [(*outline.min(axis=0), *outline.max(axis=0)) for outline in outlines]
    longest = sorted(boxes, key=lambda box: box[0] - box[2])[:12]
    lines = [numpy.array(picture.crop(box).convert("RGB")) for box in longest]
    votes = _load_engine()._load_cls_model()(lines).cls_res
    return sum(label == "180" for label, _score in votes) > len(votes) / 2


def _measure_slant(outlines: list[list[list[float]]]) -> float:
    """Returns the angle at which the page lay in the scanner, by its longer lines."""
    tops = sorted((right[0] - left[0], right[1] - left[1]) for left, right, *_lower in outlines)
    return median(math.atan2(down, across) for across, down in tops[len(tops) * 2 // 3 :])


def _level(outline: list[list[float]], slant: float, text: str) -> Word:
    across = [x * math.cos(slant) + y * math.sin(slant) for x, y in outline]
    down = [y * math.cos(slant) - x * math.sin(slant) for x, y in outline]
    margin = 0.15 * (max(down) - min(down))  # The model draws its boxes wider than the words.
    return Word(min(across) + margin, min(down), max(across) - margin, max(down), text)
