"""The long-running process round the core."""
