"""The database, the keys and the files. No other package writes SQL."""
