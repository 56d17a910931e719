"""Reads what a project's form was drawn from, so that a form that is out of date can be refused."""

from sqlmodel import Session

from glassdesk.store import projects
from glassdesk.store.tables.projects import ProjectRow
from glassdesk.web.staleness import SubmittedForm


def of_project(project: ProjectRow) -> object:
    return project.name, project.instructions, project.collections


def read_project(session: Session, sent: SubmittedForm) -> object:
    return of_project(projects.get_owned(session, sent.user.id, sent["project_id"]))
