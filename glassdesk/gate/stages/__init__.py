"""Each module here is a stage of the gate. `gate/pipeline.py` puts them in order."""
