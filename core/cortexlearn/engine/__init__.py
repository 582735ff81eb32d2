"""From a plan to held-out predictions."""
