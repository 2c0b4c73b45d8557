"""Openings that several specialists look for."""

PLEASE = (
    r"(?i)^(?:please |(?:can|could|would) you (?:please )?|(?:i|we) (?:need|want) (?:you )?to |help me )*"
)
MAKE = (
    r"(?:write|draft|create|generate|make|compose|prepare|give me)\b"
    r"(?: (?!about\b|on\b|for\b)[\w+#'-]+){0,4}? "
)
