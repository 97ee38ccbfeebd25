"""What a model says about one patient: the rule, its class and their record."""
