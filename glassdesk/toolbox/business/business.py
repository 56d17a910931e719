"""Puts the business tools together."""

from glassdesk.core.settings import Settings
from glassdesk.features.data.sandbox import Sandbox
from glassdesk.features.data.service import Databases
from glassdesk.features.data.tools import Data
from glassdesk.features.mail.service import Mail
from glassdesk.features.nutrition.tools import Nutrition
from glassdesk.features.reports.charts import Charts
from glassdesk.features.reports.service import Exports
from glassdesk.features.reports.tools import Reports
from glassdesk.features.uploads.documents import Documents
from glassdesk.features.uploads.service import Uploads
from glassdesk.features.web_search.tools import Web
from glassdesk.store.db.database import Database
from glassdesk.toolbox.builtin import Builtin
from glassdesk.toolbox.jobs.runner import Jobs


class Business:
    def __init__(self, db: Database, settings: Settings) -> None:
        jobs = Jobs()
        self.uploads = Uploads(db, jobs)
        self.documents = Documents(self.uploads)
        self.databases = Databases(db, jobs, settings)
        self.exports = Exports(jobs, settings.data_dir / "fonts")
        self.mail = Mail(db, self.exports, settings)
        data = Data(db, jobs, self.databases)
        self.builtins: list[Builtin] = [
            *self.uploads.builtins(),
            *self.documents.builtins(),
            *data.builtins(),
            *Sandbox(db, jobs).builtins(),
            *Charts(db).builtins(),
            *Reports(db, self.exports).builtins(),
            *self.mail.builtins(),
            *Web(settings).builtins(),
            *Nutrition(db, data).builtins(),
        ]
