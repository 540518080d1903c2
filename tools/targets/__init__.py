"""The generator of the targets' facts, which it takes from the real consumers."""
