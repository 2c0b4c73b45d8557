"""CGMES 2.4.15 and 3.0, straight to our circuit.

pandapower's converter is not used: its elements cannot hold a line between unequal base voltages, a boundary
without its files, remote voltage control, or islands that only DC links join.
"""
