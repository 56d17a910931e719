"""Puts the business tools together."""

from glassdesk.core.settings import Settings
from glassdesk.store.database import Database
from glassdesk.toolbox.builtin import Builtin
from glassdesk.toolbox.business.charts import Charts
from glassdesk.toolbox.business.data import Data
from glassdesk.toolbox.business.databases import Databases
from glassdesk.toolbox.business.documents import Documents
from glassdesk.toolbox.business.exports import Exports
from glassdesk.toolbox.business.job import Jobs
from glassdesk.toolbox.business.mail import Mail
from glassdesk.toolbox.business.nutrition import Nutrition
from glassdesk.toolbox.business.reports import Reports
from glassdesk.toolbox.business.sandbox import Sandbox
from glassdesk.toolbox.business.uploads import Uploads
from glassdesk.toolbox.business.web import Web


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
