"""The llama.cpp side of the model, which runs only in the child process."""
