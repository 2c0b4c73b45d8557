"""The network itself: its files, devices, topology and recorded state."""
