"""How the installation is doing, for the status page and the `up` and `doctor` commands."""
