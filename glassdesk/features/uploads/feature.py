"""Says what this feature adds to the kernel."""

from glassdesk.features.uploads import queries
from glassdesk.features.uploads.documents import Documents
from glassdesk.features.uploads.service import Uploads
from glassdesk.features.uploads.summaries import Summaries
from glassdesk.runtime.feature import Cleanup, Feature
from glassdesk.runtime.retention import in_batches
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    uploads = Uploads(runtime.db, runtime.job_runner)
    documents = Documents(uploads)
    summaries = Summaries(documents, runtime.db, runtime.models)
    cleanup = Cleanup("uploads", runtime.settings.keep_files_days, in_batches(runtime.db, queries.remove_older))
    return Feature(
        services=[uploads],
        tools=[*uploads.builtins(), *documents.builtins(), *summaries.builtins()],
        cleanups=[cleanup],
    )
