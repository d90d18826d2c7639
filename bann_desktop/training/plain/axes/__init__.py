"""Each column cut into bins, with the steps, slopes and lists that training can make of it."""
