"""A workbook that scores rows by itself, with formulas that someone who knows only Excel can audit."""
