"""The Prefect flows. Importing the package lets the library load passwords from Prefect's blocks."""

from dlorg import secret_blocks
from dlorg_flows.blocks import load_secret

secret_blocks.load_with(load_secret)
