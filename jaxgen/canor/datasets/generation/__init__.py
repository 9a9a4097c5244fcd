"""Made-up individuals to train on."""
