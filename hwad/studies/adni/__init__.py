"""The ADNI five-stage study."""
