"""From a log and an exit status to a cause. The knowledge is in the YAML files."""
