"""What it reads, and how much. docs/sources.md states these."""

DOCUMENTS = (".pdf", ".docx", ".epub", ".txt", ".md", ".markdown", ".html", ".htm")
FEEDS = (".xml", ".rss", ".atom", ".rdf")
LARGEST_FILE, LARGEST_UNPACKED, LARGEST_FEED = 200 << 20, 500 << 20, 10 << 20
LONGEST_DOCUMENT, MOST_CHARACTERS = 5_000_000, 100_000_000
MOST_PAGES, MOST_FILES, MOST_ENTRIES = 5000, 5000, 500
SECONDS_A_FILE, SECONDS_A_FEED = 120, 30
