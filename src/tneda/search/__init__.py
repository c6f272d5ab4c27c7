"""The ask/tell loop and its parts: bank, selection, temperature, mutation, named solvers."""
