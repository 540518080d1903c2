"""Recovering a network's layers from its ops."""
