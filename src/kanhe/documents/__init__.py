"""From a merchant's files to kinds, fields and findings."""
