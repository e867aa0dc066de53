"""`demo`: a whole grid on this machine, with a made-up shop and real BOINC clients."""
