"""ROG (Xue et al. 2025): a person handling an object, from a sentence and its mesh."""
