"""Documents -> batches of parsed sentences, as arrays."""
