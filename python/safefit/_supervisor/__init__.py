"""The supervisor process: watches a worker, enforces limits, diagnoses and retries."""
