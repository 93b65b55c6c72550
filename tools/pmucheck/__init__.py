"""The workstation's side of pmucheck: it builds sticks and runs them under QEMU."""

__version__ = "0.2.0"
