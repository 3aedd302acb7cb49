"""HTTP, the job queue and the child processes. It moves bytes and does no arithmetic."""
