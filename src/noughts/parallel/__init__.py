"""Work that runs side by side: on threads, on a cluster, or in child processes."""
