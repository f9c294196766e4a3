"""Short runs under different settings: bisection and comparison."""
