"""The install script and the units, under a real systemd."""
