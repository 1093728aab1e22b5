"""The functions under every face. `workings` exports the public ones."""
