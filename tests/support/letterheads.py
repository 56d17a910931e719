"""A letterhead as Word saves one: with no lists, and without the styles that it does not use."""

import io

import docx
from docx.opc.constants import RELATIONSHIP_TYPE


def make_letterhead(header="Acme Ltd", linked_picture=None):
    document = docx.Document()
    section = document.sections[0]
    section.header.paragraphs[0].text = header
    section.footer.paragraphs[0].text = "Registered in Leeds"
    if linked_picture:
        section.header.part.relate_to(linked_picture, RELATIONSHIP_TYPE.IMAGE, is_external=True)
    document.add_comment(document.add_paragraph("Old words").runs, "Old remark")
    document.add_section()
    document.styles["Normal"].font.name = "Garamond"
    for style in list(document.styles):
        if style.name not in ("Normal", "Header", "Footer"):
            style.delete()
    for id, relationship in list(document.part.rels.items()):
        if relationship.reltype == RELATIONSHIP_TYPE.NUMBERING:
            del document.part.rels[id]
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()
