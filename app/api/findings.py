"""What the audit of a model's training table found."""

from refclass.app.api.parameters import Chosen, Running, guarded_router
from refclass.app.api.problems import problems
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.descriptions import FINDINGS
from refclass.app.schemas.errors import NotFound
from refclass.app.schemas.findings import ModelFindings
from refclass.core.screening.findings import Findings

router = guarded_router("models")


@router.get("/models/{name}/findings", responses=problems(404))
def get_findings(chosen: Chosen, service: Running) -> ModelFindings:
    """Give the likely accidents in a version's training table, and what was looked for."""
    with service.store.models.opened(chosen) as folder:
        if not folder.has(FINDINGS):
            message = "This version's table was never audited: it is older than the audit."
            raise NotFound("not_audited", f"{message} Train it again.")
        found = folder.read(FINDINGS, Findings)
    return ModelFindings(model=ModelVersion(chosen.name, chosen.version), **vars(found))
