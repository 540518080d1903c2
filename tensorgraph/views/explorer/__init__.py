"""The explorer: nested scenes as one HTML page, which needs no network."""
