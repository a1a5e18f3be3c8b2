"""Background work: assessing queued cases, and sending webhooks."""
