"""The records of what it makes: projects, their pieces, and the tasks that write them."""
