"""What the audit of a model's training table found."""

from refclass.app.api.parameters import guarded_router

router = guarded_router("models")
