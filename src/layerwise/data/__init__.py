"""Downloads, and the tables, images and splits that are made of them."""
