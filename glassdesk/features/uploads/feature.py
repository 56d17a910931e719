"""Adds uploads, the tools that read them, and their cleanup."""

from glassdesk.features.uploads import queries
from glassdesk.features.uploads.corrections import Corrections
from glassdesk.features.uploads.documents import DocumentTools
from glassdesk.features.uploads.sample_files import SampleFiles
from glassdesk.features.uploads.service import Uploads
from glassdesk.features.uploads.summaries import SummaryTools
from glassdesk.features.uploads.tools import FileTools
from glassdesk.runtime.feature import Cleanup, Feature
from glassdesk.runtime.retention import in_batches
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.builtin import tools_of


def build(runtime: Runtime) -> Feature:
    uploads = Uploads(runtime.db, runtime.job_runner)
    corrections = Corrections(runtime.db, uploads)
    tools = [
        *tools_of(FileTools(uploads, corrections, runtime.db)),
        *tools_of(DocumentTools(uploads)),
        *tools_of(SummaryTools(uploads, runtime.db, runtime.models)),
    ]
    cleanup = Cleanup("uploads", runtime.settings.keep_files_days, in_batches(runtime.db, queries.remove_older))
    sample_files = SampleFiles(runtime.gate.catalogue, runtime.settings)
    return Feature(services=[uploads, corrections, sample_files], tools=tools, cleanups=[cleanup])
