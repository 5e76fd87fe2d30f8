"""The browser in front of the game loop: pages made on the server, with a little script to smooth them."""
