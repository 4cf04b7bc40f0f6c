"""What it reads, and how much. docs/sources.md states these."""

DOCUMENTS = (".pdf", ".docx", ".epub", ".txt", ".md", ".markdown", ".html", ".htm")
PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".tif", ".tiff")
FEEDS = (".xml", ".rss", ".atom", ".rdf")
CALENDARS = (".ics", ".ical")
LARGEST_FILE, LARGEST_UNPACKED, LARGEST_FEED = 200 << 20, 500 << 20, 10 << 20
LONGEST_DOCUMENT, MOST_CHARACTERS = 5_000_000, 100_000_000
MOST_PAGES, MOST_FILES, MOST_ENTRIES = 5000, 5000, 500
MOST_SCANS, MOST_PIXELS, MOST_AT_ONCE, MOST_OCCURRENCES = 100, 80_000_000, 10, 20_000
SECONDS_A_FILE, SECONDS_A_FEED, SECONDS_A_CALENDAR = 120, 30, 30
