"""Keeps a graph of live objects equal in two processes, with identity preserved."""
