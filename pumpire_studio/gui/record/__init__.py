"""Recording a new scene."""
