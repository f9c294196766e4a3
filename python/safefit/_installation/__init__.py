"""What is known of an installation: its facts, what it needs, the plan to mend it, and its repairs."""
