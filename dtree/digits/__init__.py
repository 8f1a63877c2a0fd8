"""The digit reader, its trees, and their training, evaluation, explanation and fine-tuning."""
