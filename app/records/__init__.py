"""FHIR in, cards and RiskAssessments out. Nothing here knows of HTTP, the store or the clock."""
