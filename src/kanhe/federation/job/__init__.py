"""A job's file, its members' keys, its approval, and its receipts."""
