"""What the faces claim about their routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They start or steer a user's own runs.": [
        "POST /agent/chat",
        "POST /a2a",
        "POST /mcp",
        "DELETE /mcp",
        "POST /api/runs/{run_id}/cancel",
        "POST /api/runs/{run_id}/regenerate",
        "POST /api/questions/{question_id}",
        "POST /project/answer/{question_id}",
        "POST /project/decide/{approval_id}",
        "POST /project/decide",
        "POST /panel/{tab_id}/run",
        "POST /panel/{tab_id}/earlier",
        "POST /panel/{tab_id}/runs/{run_id}/regenerate",
        "POST /panel/{tab_id}/apps/{step_id}/calls",
    ],
    "They sign a user in or out.": ["POST /login", "POST /logout"],
    "They change a user's own chats, their choice of tools, or their next message.": [
        "PUT /project/thread",
        "DELETE /project/thread",
        "POST /project/file",
        "POST /panel/{tab_id}/switch/{switch}",
        "POST /panel/{tab_id}/project",
        "POST /panel/{tab_id}/model",
        "POST /panel/{tab_id}/choose",
        "POST /panel/{tab_id}/attach",
        "POST /panel/{tab_id}/prompt",
    ],
    "They change a user's own sign-in to a server.": [
        "POST /panel/{tab_id}/connect",
        "POST /panel/{tab_id}/disconnect",
    ],
}
