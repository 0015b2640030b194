"""What developers run from a checkout, each as `python -m tools.KIND.NAME`. None of it is installed."""
