"""The public functions. Each imports its own machinery, so that a supervisor starts quickly."""
