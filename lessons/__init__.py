"""A folder for each lesson: its explorers, checks, their tests and its teaching plan."""
