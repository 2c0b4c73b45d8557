"""Which specialists a question is for. The router sees that question alone."""
