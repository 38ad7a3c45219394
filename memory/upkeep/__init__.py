"""What keeps memory in order: duplicates, contradictions, lessons, decay, archiving and the audit."""
