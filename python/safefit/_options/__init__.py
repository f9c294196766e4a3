"""Settings and control: what they are, how they are read, and where defaults come from."""
