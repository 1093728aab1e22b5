"""One script per host. Each runs under `worker.py`, in its host's Python."""
