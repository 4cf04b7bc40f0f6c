"""The offline site: a library, and small applications to practise on. Their state lasts as long as the browser."""
