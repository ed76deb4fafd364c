"""Evidence: the record of a job, its HTML view, and checking a result against its original."""
