"""The whole of `params.yaml`, and the checks that span its entries."""
