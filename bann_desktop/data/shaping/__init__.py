"""What the user makes of a table: rows left out, row weights, and the order of categories."""
