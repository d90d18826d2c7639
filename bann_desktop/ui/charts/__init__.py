"""Charts. Each draws what it is given, and knows nothing of the document."""
