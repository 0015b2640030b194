"""How annoying each masking sound is."""
