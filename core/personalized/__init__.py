"""Personalized prediction: a sparse rule, and a reference class around the patient."""
