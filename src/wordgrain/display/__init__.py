"""Tables and coloured text, for terminals, notebooks and papers."""
