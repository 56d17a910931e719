"""A column of float32 vectors, given and returned as bytes. On PostgreSQL it is pgvector's."""

from typing import Any

import numpy as np
from sqlalchemy import Dialect, LargeBinary, TypeDecorator
from sqlalchemy.types import TypeEngine


class Embedding(TypeDecorator[bytes]):
    impl, cache_ok = LargeBinary, True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        if dialect.name != "postgresql":
            return LargeBinary()
        from pgvector.sqlalchemy import VECTOR

        return dialect.type_descriptor(VECTOR())

    def process_bind_param(self, value: bytes | None, dialect: Dialect) -> Any:
        return np.frombuffer(value, np.float32) if value and dialect.name == "postgresql" else value

    def process_result_value(self, value: Any, dialect: Dialect) -> bytes | None:
        return value if value is None or isinstance(value, bytes) else np.asarray(value, np.float32).tobytes()
