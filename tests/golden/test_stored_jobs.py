"""A job that DBOS has stored must still be found and understood after an upgrade."""

import re

import psycopg

from tests.golden import product
from tests.golden.expected import assert_kept
from tests.support.loopback import eventually
from tests.support.scripted_model import Call

JOBS = "SELECT workflow_uuid, name, class_name, application_version, queue_name FROM dbos.workflow_status"


def form_of(job_id, run, schedule):
    named = job_id.replace(run["id"], "RUN").replace(schedule["id"], "SCHEDULE")
    return re.sub(r"\d", "0", named)


def test_jobs_keep_their_name_version_queue_and_forms_of_id(own_desk, postgres, model):
    """It runs on PostgreSQL, since only replicas make the job that takes a run over."""
    url = postgres.new_database()
    admin = own_desk(GLASSDESK_DATABASE_URL=url, GLASSDESK_SECRET_KEY="k" * 32, GLASSDESK_DEMO="false").admin
    work = {"kind": "prompt", "target": "Triage every Monday"}
    schedule = admin.ok("POST", "/api/schedules", {"work": work, "cron": "0 8 1 1 *"})
    model.play(Call("schedules__create_schedule", cron="0 8 * * 1", kind="workflow", target="ticket_triage"))
    run = admin.ok("POST", f"/api/schedules/{schedule['id']}/run")
    assert run["status"] == "waiting"

    with psycopg.connect(url, autocommit=True) as db:

        def job_ids():
            if not db.execute("SELECT to_regclass('dbos.workflow_status')").fetchone()[0]:
                return []
            return [job_id for (job_id,) in db.execute("SELECT workflow_uuid FROM dbos.workflow_status")]

        def is_taken_over():
            """Has a dead replica take the run each time, since its own job may take it back first."""
            db.execute("UPDATE runs SET holder = 'a replica that is gone', epoch = epoch + 1")
            return sum(run["id"] in job_id for job_id in job_ids()) >= 2

        eventually(lambda: len(job_ids()) >= 3)
        eventually(is_taken_over)
        jobs = {
            form_of(job_id, run, schedule): {"workflow": name, "class": owner, "version": version, "queue": queue}
            for job_id, name, owner, version, queue in db.execute(JOBS)
        }

    why = "DBOS runs a pending job only under its own name, version and queue. A new form of id would run it twice."
    assert_kept("jobs.json", dict(sorted(jobs.items())), why)


def test_errors_keep_their_module_and_names():
    classes = [each for each in vars(product.ERRORS).values() if isinstance(each, type)]
    names = sorted(f"{each.__module__}.{each.__qualname__}" for each in classes)

    assert_kept("errors.json", names, "DBOS pickles the error of a failed job, and finds its class by this path.")
