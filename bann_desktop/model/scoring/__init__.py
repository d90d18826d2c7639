"""What scoring needs beside the formula: what training saw, the ranges, and the decision."""
