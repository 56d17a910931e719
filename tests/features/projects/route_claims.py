"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They change a user's own projects and threads.": [
        "POST /api/projects",
        "PATCH /api/projects/{project_id}",
        "DELETE /api/projects/{project_id}",
        "PATCH /api/threads/{thread_id}",
        "POST /projects",
        "POST /projects/{project_id}",
        "POST /projects/{project_id}/delete",
        "POST /projects/{project_id}/take-out",
    ],
}

OVERWRITE_NOTHING = {
    "It only adds.": ["POST /projects"],
    "It leaves a chat alone that is no longer in that project.": ["POST /projects/{project_id}/take-out"],
}
