"""Makes the reads that code in the sandbox asks for, and keeps track of what its output may lack."""
