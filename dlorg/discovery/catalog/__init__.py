"""Classify tables, and arrange them on labelled pages."""

from dlorg.discovery.catalog.showing import arrange, show_catalog

__all__ = ["arrange", "show_catalog"]
