"""Language models and text encoders: their files, their processes, and the two things they are asked."""
