"""C4.5 and CART, and the fitted tree that they share."""
