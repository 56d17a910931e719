"""These modules keep runs going through a crash, and across replicas."""
