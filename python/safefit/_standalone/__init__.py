"""Files that run in any interpreter back to Python 3.6, with nothing of safefit installed."""
