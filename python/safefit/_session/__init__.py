"""The side of the user's own process: packs jobs, waits, and applies what comes back."""
