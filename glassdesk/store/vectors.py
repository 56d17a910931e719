"""Compares stored vectors with a query's, and keeps those of tools, so that a restart need not compute them again."""

from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import ColumnElement
from sqlmodel import Session, cast, col, delete, func, select

from glassdesk.store.db.transactions import is_shared
from glassdesk.store.tables.embedding import Embedding
from glassdesk.store.tables.knowledge import PassageRow
from glassdesk.store.tables.runs import MemoryRow, VectorRow


def read_cosines(
    session: Session, table: type[MemoryRow | PassageRow], asked: bytes, *conditions: ColumnElement[bool] | bool
) -> dict[str, float]:
    """Returns the cosine between `asked` and each chosen row that has a vector of its size, by the row's id.

    All vectors are of length 1, so the cosine is their inner product. On PostgreSQL, pgvector computes it.
    """
    vector = col(table.vector)
    query = np.frombuffer(asked, np.float32)
    if is_shared(session):
        products = select(table.id, func.inner_product(vector, cast(asked, Embedding)))
        return dict(session.exec(products.where(*conditions, func.vector_dims(vector) == len(query))).all())
    rows = session.exec(select(table.id, vector).where(*conditions, func.length(vector) == len(asked)))
    return {id: float(np.frombuffer(known or b"", np.float32) @ query) for id, known in rows}


def load_for_models(session: Session, models: Sequence[str]) -> dict[str, dict[str, bytes]]:
    """Returns the vectors of these models by digest, and deletes those of any other model."""
    session.exec(delete(VectorRow).where(col(VectorRow.model).not_in(models)))
    rows = select(VectorRow.digest, VectorRow.vector)
    return {model: dict(session.exec(rows.where(VectorRow.model == model)).all()) for model in models}


def add(session: Session, model: str, vectors: Mapping[str, bytes]) -> None:
    for digest, vector in vectors.items():
        session.merge(VectorRow(model=model, digest=digest, vector=vector))
