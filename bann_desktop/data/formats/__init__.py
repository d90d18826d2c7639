"""From the bytes of a text file or a workbook to a grid of cells."""
