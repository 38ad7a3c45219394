"""What every part of CausalOps shares."""
