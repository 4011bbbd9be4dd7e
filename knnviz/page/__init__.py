"""Self-contained HTML pages. Python computes every answer; the script only looks it up and draws it."""
