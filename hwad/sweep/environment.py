"""The environment of a process that fits. It must be set before the numerical libraries are imported."""

# The work is spread over processes, so threads inside the libraries would only compete.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
