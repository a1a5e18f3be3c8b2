"""What reviewers see, and the export of their verdicts."""
