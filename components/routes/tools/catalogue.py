"""The tools, in the order of their tabs."""

from veilflow.components.routes.tools.billboards import BILLBOARDS
from veilflow.components.routes.tools.counts import COUNTS
from veilflow.components.routes.tools.edit import EDIT
from veilflow.components.routes.tools.gates import GATES
from veilflow.components.routes.tools.routes import ROUTES
from veilflow.components.routes.tools.simulate import SIMULATE
from veilflow.components.routes.tools.street import STREET
from veilflow.components.routes.tools.thresholds import CHOOSING
from veilflow.components.routes.tools.truth import TRUTH
from veilflow.components.routes.tools.what_if import WHAT_IF

TOOLS = {
    tool.name: tool
    for tool in (
        ROUTES,
        STREET,
        GATES,
        BILLBOARDS,
        COUNTS,
        CHOOSING,
        TRUTH,
        WHAT_IF,
        SIMULATE,
        EDIT,
    )
}  # fmt: skip
