"""The peers. This code runs only in worker processes, whose environment sets their threads and BLAS."""
