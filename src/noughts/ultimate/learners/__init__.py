"""Networks for Ultimate, trained in torch."""
