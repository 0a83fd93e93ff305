"""Ways to sign in besides a known password: a reset link, and single sign-on."""
