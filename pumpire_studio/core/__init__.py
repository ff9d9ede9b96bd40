"""Camera geometry, lengths, metrics and the annotation's plain data types."""
