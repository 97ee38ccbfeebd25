"""What the fork server imports, once, for every worker. Nothing else imports this."""

import gc
from importlib import import_module

from refclass.app.operations.logs import configure_logs

configure_logs()  # first, or Dask adds a handler of its own, which prints the text of exceptions
gc.disable()  # imports make no garbage, and collections would be a tenth of their time
for module in (
    "refclass.app.cli.main",  # each worker runs the top of the `refclass` script again
    "refclass.app.jobs.runner",
    "refclass.app.jobs.uploads",
    "refclass.app.monitoring.monitoring",
    "refclass.app.prediction.predictions",
    "scipy.optimize",
    "scipy.stats",
):
    import_module(module)
gc.freeze()  # or each collection in a worker would copy the pages that it shares
gc.enable()
