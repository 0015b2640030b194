"""Each module here is a scenario: its `run()` is called as root in the VM, and prints and asserts."""
