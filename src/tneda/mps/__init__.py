"""The matrix product state: canonical form, training sweeps, amplitudes, sampling, diffusion."""
