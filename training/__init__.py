"""Makes the network's file. `docs/network.md` has the command and the recipe."""
