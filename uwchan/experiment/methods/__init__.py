"""What an experiment compares: built-in estimators, references, and the classes that users write."""
