"""Adds collections, their indexing, the tool that searches them, and the check of each answer's quotations."""

from functools import partial

from glassdesk.features.knowledge.folders import Folders
from glassdesk.features.knowledge.indexer import Indexer
from glassdesk.features.knowledge.quotations import AnswerCheck
from glassdesk.features.knowledge.scope import Scope, given_by_assistant
from glassdesk.features.knowledge.search import PassageSearch
from glassdesk.features.knowledge.service import Collections
from glassdesk.features.knowledge.tools import KnowledgeTools
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.builtin import tools_of


def build(runtime: Runtime) -> Feature:
    db = runtime.db
    changes = db.bus.signal("documents")
    folders = Folders(db, runtime.settings.data_dir, changes, added=db.bus.signal("folders"))
    indexer = Indexer(db, runtime.embeddings, runtime.job_runner, changes)
    scope = Scope(db, [partial(given_by_assistant, db, runtime.assistants)])
    search = PassageSearch(db, runtime.embeddings, changes.notify)
    public_url = (runtime.settings.public_url or "").rstrip("/")
    return Feature(
        services=[Collections(db, folders, changes), scope, indexer],
        tools=tools_of(KnowledgeTools(db, scope, search, runtime.embeddings, public_url)),
        after_turn=[AnswerCheck(db).after_turn],
        server_tasks=[indexer.keep_indexing, folders.keep_in_step],
    )
