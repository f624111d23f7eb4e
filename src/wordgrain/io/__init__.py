"""Files, downloads and sources, and the records of text that go in and out of them."""
