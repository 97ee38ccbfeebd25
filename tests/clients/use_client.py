"""A user's program. It knows the service only through the generated package."""

import json
import os
from pathlib import Path

from refclass_client import AuthenticatedClient, models
from refclass_client.api.datasets import upload_dataset
from refclass_client.api.jobs import get_job, train
from refclass_client.api.models import get_model
from refclass_client.api.predictions import predict
from refclass_client.types import File

client = AuthenticatedClient(
    os.environ["REFCLASS_URL"],
    token=os.environ["REFCLASS_API_KEY"],
    raise_on_unexpected_status=True,
    httpx_args={"trust_env": False},
)

with Path("cohort.csv").open("rb") as table:
    dataset = upload_dataset.sync(client=client, body=models.Upload(File(table, "cohort.csv")))

order = models.TrainRequest(
    name="from-python", dataset_id=dataset.id, target="outcome", positive_label="sick"
)
job = train.sync(client=client, body=order, idempotency_key="from-python")
while job.status in (models.JobStatus.QUEUED, models.JobStatus.RUNNING):
    job = get_job.sync(job.id, client=client, wait=30)
assert job.status == models.JobStatus.SUCCEEDED, job.error

patient = models.PredictRequestPatient.from_dict(json.loads(Path("patient.json").read_text()))
answer = predict.sync(client=client, body=models.PredictRequest(model=order.name, patient=patient))
assert isinstance(answer.reference_class, models.ReferenceClass)
problem = predict.sync(client=client, body=models.PredictRequest(model="absent", patient=patient))
assert isinstance(problem, models.Problem)

card = get_model.sync(order.name, client=client).card
print(json.dumps({"answer": answer.to_dict(), "rows": card.performance.rows, "code": problem.code}))
