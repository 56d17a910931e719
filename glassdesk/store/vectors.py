"""Stores the embeddings of tools by a digest of their text, so that a restart need not compute them again."""

from collections.abc import Mapping, Sequence

from sqlmodel import Session, col, delete, select

from glassdesk.store.tables.runs import VectorRow


def load_for_models(session: Session, models: Sequence[str]) -> dict[str, dict[str, bytes]]:
    """Returns the vectors of these models by digest, and deletes those of any other model."""
    session.exec(delete(VectorRow).where(col(VectorRow.model).not_in(models)))
    rows = select(VectorRow.digest, VectorRow.vector)
    return {model: dict(session.exec(rows.where(VectorRow.model == model)).all()) for model in models}


def add(session: Session, model: str, vectors: Mapping[str, bytes]) -> None:
    for digest, vector in vectors.items():
        session.merge(VectorRow(model=model, digest=digest, vector=vector))
