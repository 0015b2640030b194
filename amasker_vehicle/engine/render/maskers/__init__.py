"""A masker says what density each ear needs in this block. The noise stage then puts it there."""
