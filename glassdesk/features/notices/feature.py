"""Adds the channels of groups, and the task that sends notices."""

from glassdesk.features.mail.service import Mail
from glassdesk.features.notices.courier import Courier
from glassdesk.features.notices.service import Notices
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    mail = runtime.service(Mail)
    courier = Courier(runtime.db, runtime.settings, mail, runtime.changes)
    notices = Notices(runtime.db, runtime.settings, mail, runtime.changes)
    return Feature(services=[notices, courier], server_tasks=[courier.keep_delivering])
