"""Says what this feature adds to the kernel."""

from glassdesk.features.data.sandbox import Sandbox
from glassdesk.features.data.service import Databases
from glassdesk.features.data.tools import Data
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    databases = Databases(runtime.db, runtime.job_runner, runtime.settings)
    data = Data(runtime.db, runtime.job_runner, databases)
    sandbox = Sandbox(runtime.db, runtime.job_runner)
    return Feature(services=[databases, data], tools=[*data.builtins(), *sandbox.builtins()])
