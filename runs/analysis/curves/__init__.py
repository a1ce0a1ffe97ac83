"""The shape of a curve: its phases, cliff, stalls and latency."""
