"""Marketplaces jointly train a detector of forged merchant documents without sharing one."""
