"""What compiled code is built from: numba's set-up, structs, vectors and random numbers."""
