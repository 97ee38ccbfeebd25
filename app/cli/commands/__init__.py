"""The commands. Each reads its arguments, asks the service and shows the answer."""
