"""Asks PDFium for the lines and pictures that are drawn on a page."""

import ctypes
from collections.abc import Iterator
from typing import Any

from pypdfium2 import PdfMatrix, raw

from glassdesk.features.uploads.jobs.documents.pdf.signs import Signs
from glassdesk.features.uploads.jobs.documents.pdf.words import Box

# A filled shape up to so many points wide is a line. A wider one is a cell's shading.
LINE_WIDTH = 3
# A page with more points in its shapes is a drawing, and its lines are no table.
MAX_POINTS = 20_000
_KINDS = (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_FORM)

Point = tuple[float, float]


class Drawings:
    def __init__(self, pdf_page: Any) -> None:
        found = list(_find_objects(pdf_page))
        self._paths = [(each, matrix) for kind, each, matrix in found if kind == raw.FPDF_PAGEOBJ_PATH]
        self.points = sum(raw.FPDFPath_CountSegments(path) for path, _matrix in self._paths)
        pictures = [matrix.on_rect(0, 0, 1, 1) for kind, _each, matrix in found if kind == raw.FPDF_PAGEOBJ_IMAGE]
        area = sum((right - left) * (top - bottom) for left, bottom, right, top in pictures)
        width, height = pdf_page.get_size()
        self.share_of_pictures: float = area / max(width * height, 1)

    def find_rules(self, signs: Signs) -> list[Box]:
        """Returns the straight lines that run across or down the page."""
        if self.points > MAX_POINTS:
            return []
        rules = []
        for path, matrix in self._paths:
            for piece in _pieces_of(path, matrix):
                across, down = zip(*piece, strict=True)
                box = signs.upright(min(across), min(down), max(across), max(down))
                thickness, length = sorted([box.right - box.left, box.height])
                if thickness <= LINE_WIDTH < length:
                    rules.append(box)
        return rules


def _pieces_of(path: Any, matrix: Any) -> list[list[Point]]:
    """Returns the ends of each stroke of a shape that is drawn with a pen, and the outlines of one that is filled."""
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fill, stroke)
    outlines = _outlines_of(path, matrix)
    if stroke.value:
        return [points[at : at + 2] for points in outlines for at in range(len(points) - 1)]
    return outlines


def _outlines_of(path: Any, matrix: Any) -> list[list[Point]]:
    outlines: list[list[Point]] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for place in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, place)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if not outlines or raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO:
            outlines.append([])
        outlines[-1].append(matrix.on_point(x.value, y.value))
    return outlines


def _find_objects(pdf_page: Any) -> Iterator[tuple[int, Any, Any]]:
    """Yields each picture and shape, also those in groups, with its kind and the matrix that puts it on the page."""
    handle = pdf_page.raw
    objects = [raw.FPDFPage_GetObject(handle, place) for place in range(raw.FPDFPage_CountObjects(handle))]
    groups = [(objects, PdfMatrix())]
    while groups:
        objects, outer = groups.pop()
        for each in objects:
            kind = raw.FPDFPageObj_GetType(each)
            if kind not in _KINDS:
                continue
            own = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(each, own)
            matrix = PdfMatrix.from_raw(own).multiply(outer)
            if kind != raw.FPDF_PAGEOBJ_FORM:
                yield kind, each, matrix
            else:
                places = range(raw.FPDFFormObj_CountObjects(each))
                groups.append(([raw.FPDFFormObj_GetObject(each, place) for place in places], matrix))
