"""The `safefit` command."""
