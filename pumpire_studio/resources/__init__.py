"""Icons, templates and the paper's figures."""
