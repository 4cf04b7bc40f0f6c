"""The records of what the companion makes: projects, their pieces, and the tasks that write them."""
