"""The binary network's two methods, and the sampled rows that they share."""
