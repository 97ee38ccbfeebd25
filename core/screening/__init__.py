"""What is wrong with a training table. Both learners use it."""
