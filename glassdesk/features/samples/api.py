"""These routes let an admin remove the sample company, and bring it back."""

from fastapi import APIRouter, Depends

from glassdesk.features.samples.service import SampleCompany, SampleParts
from glassdesk.web.dependencies import Service, admin
from glassdesk.web.shapes import Body

router = APIRouter(prefix="/api/sample-company", tags=["governance"], dependencies=[Depends(admin)])


class SampleSwitch(Body):
    enabled: bool


@router.get("")
async def describe_sample_company(company: Service[SampleCompany]) -> SampleParts:
    """Says what goes with the sample company, and which routines and schedules use it."""
    return await company.describe()


@router.patch("")
async def switch_sample_company(body: SampleSwitch, company: Service[SampleCompany]) -> SampleParts:
    await company.switch(body.enabled)
    return await company.describe()
