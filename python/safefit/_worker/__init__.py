"""The worker process: applies settings, imports TensorFlow and does the job."""
