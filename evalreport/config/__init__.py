"""The config: its keys, how it is read, and what is checked before any data is."""

from evalreport.config.loading import load
from evalreport.config.schema import Config

__all__ = ["Config", "load"]
