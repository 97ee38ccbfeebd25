"""`refclass`, where there are only the calls that Windows has. Each worker runs this again."""

import multiprocessing
import os
import select
import socket

multiprocessing.get_all_start_methods = lambda: ["spawn"]
for module, name in ((os, "fork"), (select, "poll"), (socket, "send_fds"), (socket, "recv_fds")):
    delattr(module, name)

if __name__ == "__main__":
    from refclass.app.cli.main import cli

    cli()
