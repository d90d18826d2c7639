"""The network's default method: screen, pool, choose, polish and swap."""
