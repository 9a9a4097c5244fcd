"""Sentences, and the pretrained encoders that read them."""
