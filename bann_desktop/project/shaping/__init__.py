"""Shaping the table without Qt: drafts of columns and filters, orders, new data, and the account of it all."""
