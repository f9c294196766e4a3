"""What the three processes say to each other, and the decisions that follow. No I/O."""
