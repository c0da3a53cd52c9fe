"""The stages of `dvc.yaml`. Each reads its params, calls the library and writes its outputs."""
