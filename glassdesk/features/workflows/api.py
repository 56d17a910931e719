"""These routes let an admin give workflows to groups."""

from fastapi import APIRouter, Depends

from glassdesk.features.workflows.service import WorkflowGrant, WorkflowGrants
from glassdesk.web.dependencies import Service, admin
from glassdesk.web.shapes import Body

router = APIRouter(prefix="/api/workflow-grants", tags=["governance"], dependencies=[Depends(admin)])


class WorkflowGroups(Body):
    groups: list[str] | None


@router.get("")
async def list_workflow_grants(grants: Service[WorkflowGrants]) -> list[WorkflowGrant]:
    """Lists every workflow with the groups that get it. Null stands for everyone."""
    return await grants.list_all()


@router.put("/{name}")
async def grant_workflow(name: str, body: WorkflowGroups, grants: Service[WorkflowGrants]) -> WorkflowGrant:
    return await grants.grant(name, body.groups)
