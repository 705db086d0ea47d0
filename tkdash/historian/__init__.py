"""Export files to one clean table, and a report of what was assumed."""
